"""An item is released only when every scenario and observation ran and passed."""

import json
import os

import pytest
import trimesh

from afb_dag.checks.verdicts import status_of
from afb_dag.model.settings.item import ItemManifest
from afb_dag.simulation.fitness import without_physics
from tests.libraries import afb, afb_json
from tests.simulation.items import Stages, box, records

SIDES = (0.1, 0.06, 0.04)
BRICK = records([box(SIDES)])
FAT = records([box(SIDES)], colliders=[box((0.1, 0.06, 0.05))])
OVERLAPPING = records({"a": [box(SIDES)], "b": [box(SIDES, (0.05, 0, 0))]})
SLIPPERY = records([box(SIDES)], friction=0.005)
GRASP = {"position_m": (0, 0, 0), "approach": (0, 0, -1), "closing": (0, 1, 0)}
WRONG_ANGLE = {"slide_angle_deg": 10, "uncertainty_deg": 1}


def limits(**values):
    return {"acceptance": {"scenarios": values}}


@pytest.mark.parametrize(
    ("item", "keys", "status"),
    [
        (BRICK, {}, "released"),
        (BRICK, {"grasps": [GRASP], **limits(gap_mm=1, slip_mm=5)}, "released"),
        (FAT, {}, "draft"),
        (FAT, limits(gap_mm=1), "failed"),
        (FAT, limits(gap_mm=None, slip_mm=5), "draft"),
        (FAT, limits(gap_mm=6), "released"),
        (OVERLAPPING, {}, "draft"),
        (BRICK, {"observations": [WRONG_ANGLE]}, "draft"),
        (BRICK, {"observations": [WRONG_ANGLE | {"limit": 2}]}, "failed"),
        (SLIPPERY, {"grasps": [GRASP]}, "draft"),
        (SLIPPERY, {"grasps": [GRASP], **limits(slip_mm=10)}, "failed"),
    ],
)
def test_the_status_of_an_item_whose_claims_are_all_approved(item, keys, status):
    stages = Stages(item, **keys)
    assert status_of({"grasps": stages.grasps, "scenarios": stages.scenarios()}, (), False) == status


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"tasks": {"film": {"sensors": "thermal"}}}, "released"),
        ({"tasks": {"stand": {}}}, "draft"),
        ({"observations": [WRONG_ANGLE]}, "draft"),
        ({"tasks": {"tip": {"scenarios": "push"}}}, "failed"),
    ],
)
def test_an_appearance_mesh_passes_no_scenario(keys, status):
    manifest = ItemManifest(**keys)
    assert status_of({"scenarios": without_physics(manifest.tasks, manifest.observations)}, (), False) == status


def test_approve_and_a_required_release_say_why_an_item_stays_a_draft(tmp_path):
    library = tmp_path / "library"
    (library / "brick").mkdir(parents=True)
    trimesh.creation.box(SIDES).export(library / "brick/brick.stl")
    (library / "brick/scale.txt").write_text("An example reading.")
    mass = {"kg": 0.2, "uncertainty_kg": 0.001, "method": "measured", "evidence": "scale.txt"}
    keys = {"unit": "m", "up_axis": "Z", "material": "abs", "mass": mass, "grasps": "auto"}

    def edit(**more):
        (library / "brick/item.yaml").write_text(json.dumps(keys | more))

    edit(observations=[{"slide_angle_deg": 5, "uncertainty_deg": 0.5}], acceptance={"scenarios": {"slip_mm": 1e-9}})
    approved = afb("approve", library, "brick", "--yes", env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)})
    assert approved.returncode == 1 and "brick stays a draft. The simulation misses" in approved.stderr
    gate = afb("build", library, "--require", "released", "--junit", tmp_path / "gate.xml")
    assert gate.returncode == 1 and "not released: brick\n  The simulation misses" in gate.stdout
    assert "not released. The simulation misses" in (tmp_path / "gate.xml").read_text()
    assert afb("verify", library / "build/drafts/brick").returncode == 0
    assert afb_json("build", library)["brick"]["figures"]["grasps_passed"] == 0

    # Proposals that pass only now were signed with the rest.
    edit()
    brick = afb_json("build", library)["brick"]
    assert (brick["status"], brick["figures"]["grasps_passed"]) == ("released", 3)
    assert afb("verify", library / "build/released/brick", "--trust", library / "library.yaml").returncode == 0
