"""Which change recomputes what. The tests edit one library in turn, and the last compares it with a clean build."""

import os
import shutil
import subprocess
import sys
from functools import partial

import pytest

import afb_dag
from afb_dag.engine.graph import ASSETS
from afb_dag.engine.plan import Plan
from tests.libraries import add_box, edit, paint, published

GEOMETRY = {"source_geometry", "repaired_mesh"}
PHYSICAL = GEOMETRY | {"collider", "collider_validation", "mass_record", "scenarios"}
MANIFEST = "mass: {kg: 0.05}\ncollider: {tolerance_mm: 2}\nacceptance: {collider: {max_rms_mm: 1}}\n"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    root = tmp_path_factory.mktemp("library")
    add_box(root, "box", MANIFEST, textured=True)
    add_box(root, "other", size=(0.05, 0.05, 0.03))
    report = afb_dag.build(root)
    assert [item.status for item in report.items] == ["draft", "draft"]
    assert set(report["box"].computed) == set(ASSETS)
    return root


@pytest.fixture
def rebuild(library, executions):
    return partial(checked_rebuild, library, executions)


def checked_rebuild(library, executions, cause):
    """What runs for the box, counted apart from the engine.

    Status must have foreseen all of it, with its cause, and no other item may move."""
    plan = Plan(library)
    assert plan.stale == {"box"}
    reasons = plan.reasons("box")
    report = afb_dag.build(library)
    assert report["other"].computed == ()
    assert report["box"].status == "draft"
    assert [asset for asset in report["box"].computed if not any(cause in text for text in reasons[asset])] == []
    executed = executions()
    assert set(report["box"].computed) == stages(executed)
    return executed


def stages(executed):
    return {label for label in executed if ":" not in label}


def test_a_touch_computes_nothing_and_imports_nothing_heavy(library):
    for path in library.glob("box/*"):
        os.utime(path)
    script = (
        "import sys, afb_dag; report = afb_dag.build(sys.argv[1]);"
        "print([i.computed for i in report.items], {'dagster', 'numpy', 'pydantic'} & sys.modules.keys())"
    )
    result = subprocess.run([sys.executable, "-c", script, library], capture_output=True, text=True, check=True)
    assert result.stdout == "[(), ()] set()\n"


def test_a_texture_recomputes_the_look_and_the_package(library, rebuild):
    paint(library / "box", "blue")
    assert stages(rebuild("box/paint.png changed")) == {"mtl_layer", "package", "catalog"}


def test_a_stated_mass_recomputes_no_collider(library, rebuild):
    edit(library / "box/item.yaml", "kg: 0.05", "kg: 0.06")
    computed = rebuild("mass.kg changed from 0.05 to 0.06")
    assert computed >= {"mass_record", "phy_layer", "mjcf_model", "scenarios", "package"}
    assert not computed & (GEOMETRY | {"collider", "collider_validation", "geo_layer", "mtl_layer"})
    assert afb_dag.load_catalog(library / "build").set_index("name").mass_kg["box"] == pytest.approx(0.06)


def test_a_threshold_recomputes_its_check_and_the_package(library, rebuild):
    edit(library / "box/item.yaml", "max_rms_mm: 1", "max_rms_mm: 1.5")
    assert stages(rebuild("acceptance.collider.max_rms_mm")) == {"collider_validation", "package", "catalog"}


def test_a_tolerance_recomputes_no_mass(library, rebuild):
    edit(library / "box/item.yaml", "tolerance_mm: 2", "tolerance_mm: 1")
    computed = rebuild("collider.tolerance_mm")
    assert computed >= {"collider", "collider_validation", "package"}
    assert not computed & (GEOMETRY | {"mass_record", "geo_layer", "mtl_layer"})


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("box.obj", "v 0.1 0.06 0.04", "v 0.1 0.06 0.0401", "box/box.obj changed"),
        ("item.yaml", "unit: m", "unit: ft", 'unit changed from "m" to "ft"'),
        ("item.yaml", "up_axis: Z", "up_axis: Z\nscale: 2\non_rescale: keep_mass", "scale changed"),
    ],
)
def test_geometry_recomputes_all_physical_evidence_and_undoing_it_nothing(library, rebuild, file, old, new, cause):
    before = published(library / "build")
    edit(library / "box" / file, old, new)
    assert rebuild(cause) >= PHYSICAL | {"repaired_mesh:work", "collider:work"}
    edit(library / "box" / file, new, old)
    assert rebuild("") == set()
    assert published(library / "build") == before


def test_a_re_export_reuses_the_collider_and_the_mass(library, rebuild):
    source = library / "box/box.obj"
    lines = source.read_text().replace("vt 1 1", "vt 0.5 0.5").splitlines()
    source.write_text("\n".join(["# exported again", *lines[:-6], *reversed(lines[-6:])]))
    work = {f"{asset}:work" for asset in ("repaired_mesh", "collider", "collider_validation", "mass_record")}
    assert not rebuild("box.obj changed") & work


def test_the_same_mesh_under_another_name_needs_no_geometry_work(library, executions):
    shutil.copytree(library / "box", library / "twin")
    (library / "twin/box.obj").rename(library / "twin/twin.obj")
    twin = afb_dag.build(library)["twin"]
    assert twin.status == "draft"
    assert not executions() & (PHYSICAL - {"scenarios"})


def test_a_removed_item_leaves_the_catalogue_and_the_folders(library):
    shutil.rmtree(library / "other")
    assert afb_dag.build(library).removed == ("other",)
    assert not (library / "build/drafts/other").exists()
    assert "other" not in set(afb_dag.load_catalog(library / "build").name)


def test_after_all_edits_the_packages_equal_a_clean_build_elsewhere(library, tmp_path):
    afb_dag.build(library)
    shutil.copytree(library, tmp_path / "copy", ignore=shutil.ignore_patterns("build"))
    afb_dag.build(tmp_path / "copy", tmp_path / "out", jobs=1)
    assert published(tmp_path / "out") == published(library / "build")
    assert (tmp_path / "out/catalog.parquet").read_bytes() == (library / "build/catalog.parquet").read_bytes()
