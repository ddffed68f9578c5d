import io
import json
import shutil

import mujoco
import numpy as np
import pandas as pd
import pytest

import afb_dag
from afb_dag.approval.keys import create_key
from afb_dag.formats.mjcf.read.inertials import engine_inertial
from afb_dag.model.errors import UsageError
from tests.approval.commands import run
from tests.libraries import edit, published


def test_one_command_releases_what_was_weighed_and_says_what_was_not(approved):
    library, result = approved
    assert sorted(path.name for path in (library / "build/released").iterdir()) == ["block", "chest"]
    assert result.exit_code == 1
    assert "mass:body cannot be approved. The mass is only a prior" in result.output
    assert "0.118 kg (0.117 to 0.119)" in result.output
    assert (library / "library.yaml").read_text().startswith('# Our parts.\nreviewers:\n  - name: "example"')
    assert not any(b"PRIVATE KEY" in path.read_bytes() for path in library.rglob("*") if path.is_file())
    bases = {
        (entry["statement"]["kind"], entry["statement"]["basis"])
        for entry in json.loads((library / "block/approvals.json").read_text())["approvals"]
    }
    assert bases == {("mass", "evidence"), ("contact", "review")}


def test_an_edit_withdraws_the_release_and_undoing_it_restores_it(library, tmp_path):
    library = shutil.copytree(library, tmp_path / "lib")
    before = published(library / "build")
    edit(library / "block/scale.txt", "An example", "Another")
    edit(library / "chest/chest.obj", "v 0.1 0.06 0.04\n", "v 0.1 0.06 0.039\n")
    items = {item.name: item for item in afb_dag.build(library, jobs=1).items}
    void = {
        name: [each.message for each in item.findings if each.code == "approval_void"] for name, item in items.items()
    }
    assert not list(library.glob("build/released/*"))
    assert void["block"] == [
        f"The approval of {claim} does not count: the evidence changed (scale.txt)."
        for claim in ("mass:body", "mass:body@loaded")
    ]
    assert any("mass:base does not count: the geometry changed" in message for message in void["chest"])
    assert any("mass:lid does not count: a value changed" in message for message in void["chest"])
    assert not any("contact:lid" in message for message in void["chest"])

    edit(library / "block/scale.txt", "Another", "An example")
    edit(library / "chest/chest.obj", "v 0.1 0.06 0.039\n", "v 0.1 0.06 0.04\n")
    assert not any(item.computed for item in afb_dag.build(library, jobs=1).items)
    assert published(library / "build") == before


def test_a_revoked_item_stays_a_draft_until_a_trusted_key_signs(library, tmp_path):
    library = shutil.copytree(library, tmp_path / "lib")
    result = run("revoke", library, "block", "--claim", "contact", "--reason", "too slippery")
    assert (result.exit_code, "block: revoked contact:body\n" in result.output) == (0, True)
    assert "too slippery" in run("explain", library, "block", "friction").output
    assert (library / "build/drafts/block").exists()
    revoked = (library / "block/approvals.json").read_bytes()
    create_key(tmp_path / "other")
    with pytest.raises(UsageError, match="does not trust the key"):
        run("approve", library, "block", "--yes", "--key", tmp_path / "other")
    assert run("approve", library, "block", answers="n\n").exit_code == 1
    assert (library / "block/approvals.json").read_bytes() == revoked


def test_no_private_key_is_made_inside_the_library(library, tmp_path, monkeypatch):
    library = shutil.copytree(library, tmp_path / "lib")
    (library / "guess/approvals.json").unlink()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(library / "config"))
    with pytest.raises(UsageError, match="inside the library"):
        run("approve", library, "guess", "--yes")
    assert not (library / "config").exists()


def test_explain_traces_a_value_to_its_evidence_and_approval(library):
    (trace,) = json.loads(run("explain", library, "chest", "upperLimit", "--json").output)["traces"]
    assert trace["values"] == [
        {"path": "/chest/Joints/hinge.physics:upperLimit", "value": "90", "layer": "layers/art.usda"}
    ]
    assert (trace["record"], trace["review"]["state"], trace["review"]["reviewer"]) == (
        "mechanism",
        "accepted",
        "example",
    )
    text = run("explain", library, "block", "physics:mass").output
    assert all(words in text for words in ("= 0.118 ", "[loaded] = 0.168 ", "scale.txt  sha256", "mass_record.json"))
    assert "layers/proposals.usda" in run("explain", library, "guess").output
    assert "collider  needs no approval" in run("explain", library, "block", "Colliders").output
    with pytest.raises(UsageError, match="No attribute"):
        run("explain", library, "block", "nonsense")


def test_sample_prints_the_table_that_python_gets(library):
    printed = pd.read_csv(io.StringIO(run("sample", library, "block", "-n", 5, "--seed", 3).stdout), index_col=0)
    assert np.allclose(printed, afb_dag.sample(library / "build", "block", 50, seed=3)[:5], rtol=1e-12, atol=0)
    with pytest.raises(UsageError, match="Choose from loaded"):
        afb_dag.sample(library / "build", "block", configuration="full")


def test_an_applied_row_sets_what_the_engine_uses(library):
    model = mujoco.MjModel.from_xml_path(str(library / "build/released/block/mjcf/block.loaded.xml"))
    row = afb_dag.sample(library / "build", "block", 1, configuration="loaded").iloc[0]
    afb_dag.apply_sample(model, row)
    data = mujoco.MjData(model)
    data.xfrc_applied[1, 0] = 1.0
    mujoco.mj_forward(model, data)
    mujoco.mj_rnePostConstraint(model, data)
    assert data.cacc[1, 3] == pytest.approx(1 / row["block.mass_kg"])
    assert data.xipos[1, 0] == pytest.approx(row["block.centre_x_m"])
    assert engine_inertial(model, 1).inertia_kg_m2[0, 1] == pytest.approx(row["block.inertia_xy_kg_m2"])
    with pytest.raises(UsageError, match="prefix"):
        afb_dag.apply_sample(model, row, prefix="left/")


def test_an_applied_row_gives_each_part_its_own_friction(library):
    model = mujoco.MjModel.from_xml_path(str(library / "build/released/chest/mjcf/chest.xml"))
    row = afb_dag.sample(library / "build", "chest", 1).iloc[0]
    afb_dag.apply_sample(model, row)
    frictions = model.geom_friction[(model.geom_bodyid == model.body("base").id) & (model.geom_contype > 0), 0]
    assert set(frictions) == {row["base.dynamic_friction"], row["base.foot.dynamic_friction"]}
