"""Tasks and grasps through a whole build, from item.yaml to the package."""

import json
from pathlib import Path

import mujoco
import pytest
import trimesh
from manifold3d import Manifold
from pxr import Usd

import afb_dag
from afb_dag.engine.outputs import Outputs

LIBRARY = """\
defaults: {unit: mm, up_axis: Z, material: abs, mass: {kg: 0.12}}
grippers:
  thin: {finger_thickness_mm: 6, finger_length_mm: 60}
  thick: {finger_thickness_mm: 22, finger_length_mm: 60}
"""
MUG = """\
source: ../mug.stl
gripper: {gripper}
collider: {{method: {method}}}
grasps:
  - {{name: handle, position_m: [0.064, 0, 0.05], approach: [0, 1, 0], closing: [1, 0, 0]}}
tasks:
  carry: {{scenarios: [grasp]}}
"""


@pytest.fixture(scope="module")
def mugs(tmp_path_factory):
    """A mug whose handle leaves 20 mm by 50 mm free, from x = 40 mm to 60 mm."""
    library = tmp_path_factory.mktemp("mugs")
    handle = Manifold.cube((32, 12, 66)).translate((36, -6, 17)) - Manifold.cube((30, 20, 50)).translate((30, -10, 25))
    hollow = Manifold.cylinder(100, 36, quality=24).translate((0, 0, 5))
    mesh = (Manifold.cylinder(100, 40, quality=24) + handle - hollow).to_mesh64()
    trimesh.Trimesh(mesh.vert_properties, mesh.tri_verts).export(library / "mug.stl")
    (library / "library.yaml").write_text(LIBRARY)
    for name, gripper, method in (("thin", "thin", "auto"), ("thick", "thick", "auto"), ("hull", "thin", "hull")):
        (library / name).mkdir()
        (library / name / "item.yaml").write_text(MUG.format(gripper=gripper, method=method))
    return {item.name: item for item in afb_dag.build(library, only=["thin", "thick", "hull"], jobs=1).items}


def finding(item, code):
    return next(finding for finding in item.findings if finding.code == code)


def test_the_handle_is_open_to_a_thin_finger_and_its_grasp_is_published_as_a_proposal(mugs):
    mug = mugs["thin"]
    package = Path(mug.usd).parent
    assert mug.status == "draft"
    assert (
        json.loads((package / "evidence/scenarios.json").read_text())["evidence"]["tasks"]["carry"]["outcome"]
        == "passed"
    )
    assert mujoco.MjModel.from_xml_path(mug.mjcf).site(0).name.endswith("handle")

    stage = Usd.Stage.Open(mug.usd)

    def curves():
        return [prim for prim in stage.Traverse() if prim.GetName().startswith("grasp_identifier")]

    assert len(curves()) == 1
    stage.MuteLayer(str(package / "layers/proposals.usda"))
    assert not curves()


def test_the_handle_is_closed_to_a_thick_finger(mugs):
    assert mugs["thick"].status == "failed"
    blocked = finding(mugs["thick"], "grasp_failed")
    assert "in the way" in blocked.message and 0.03 < float(blocked.place[1:].split(",")[0]) < 0.06
    assert finding(mugs["thick"], "task_failed").severity == "error"


def test_one_hull_fails_and_the_finding_points_at_the_opening(mugs):
    assert mugs["hull"].status == "failed"
    x, y, z = map(float, finding(mugs["hull"], "grasp_collider_fault").place.strip("[] m").split(","))
    assert 0.04 < x < 0.06 and abs(y) < 0.025 and 0.025 < z < 0.075


def test_the_franka_hand_and_the_robotiq_each_pick_and_place_a_scanned_banana(corpus, tmp_path):
    hands = {
        "panda": next(corpus.rglob("panda_hand.urdf")),
        "robotiq": next(corpus.rglob("robotiq_arg2f_85_model.urdf")),
    }
    items = {name: {"source": str(path), "collider": {"method": "hull"}} for name, path in hands.items()}
    items["banana"] = {
        "source": str(corpus / "objects/ycb_banana/textured.obj"),
        "unit": "m",
        "up_axis": "Z",
        "mass": {"kg": 0.066},
        "tasks": {name: {"scenarios": ["pick_and_place"], "gripper": name} for name in hands},
    }
    for name, keys in items.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "item.yaml").write_text(json.dumps(keys))
    library = {"allow_folders": [str(corpus)], "grippers": {name: {"item": name} for name in hands}}
    (tmp_path / "library.yaml").write_text(json.dumps(library))
    afb_dag.build(tmp_path, only="banana", jobs=1, assets=["scenarios"])
    assert Outputs(tmp_path / "build").result("banana", "scenarios").figures["fit_for"] == "panda, robotiq"
