"""Slips that must neither cost a release nor keep one, from the command line's side."""

import shutil

import pytest
import typer

import afb_dag
from afb_dag.cli.approve import approve, revoke
from tests.libraries import box_obj, edit, published, write

SHEET = """\
name,source,unit,up_axis,mass_kg,uncertainty_kg,mass_method,evidence,tags
block,,m,Z,0.2,0.001,measured,scale.txt,kitchen
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("released"), {"m/block.obj": box_obj(), "scale.txt": "An example: 200 g"})
    write(root, {"items.csv": SHEET})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        approve(root, ["block"], yes=True, reviewer="example")
    assert afb_dag.build(root)["block"].status == "released"
    return root


@pytest.fixture
def library(released, tmp_path):
    return shutil.copytree(released, tmp_path / "library")


def test_a_namesake_and_a_respelt_evidence_file_cost_nothing_in_a_clean_build_either(library, tmp_path):
    write(library, {"a/block.obj": "junk"})
    (library / "scale.txt").rename(library / "Scale.TXT")
    incremental = afb_dag.build(library, only="block")
    clean = afb_dag.build(library, tmp_path / "clean", only="block")
    assert incremental["block"].status == clean["block"].status == "released"
    assert published(incremental.out) == published(clean.out)


def test_a_renamed_row_stays_released_until_it_is_revoked(library):
    edit(library / "items.csv", "block,,", "cube,m/block.obj,")
    assert afb_dag.build(library)["cube"].status == "released"
    revoke(library, ["cube"])
    assert list(library.glob("build/released/*")) == []


def test_revoking_finds_the_approvals_of_a_respelt_file_and_needs_no_checksum_list(library):
    (library / "m/block.obj").rename(library / "m/Block.obj")
    write(library, {"build/released/block/evidence/checksums.json": ""})
    revoke(library, ["Block"])
    assert list(library.glob("build/released/*")) == []
    with pytest.raises(typer.Exit):
        revoke(library, ["block"])


def test_a_typo_in_a_tagged_item_fails_the_gate_and_withdraws_it(library):
    edit(library / "items.csv", "0.2,", "0.2g,")
    assert [item.status for item in afb_dag.build(library, tags=["kitchen"]).items] == ["blocked"]
    assert published(library / "build") == {}
