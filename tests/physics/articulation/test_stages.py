import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.geometry.meshes import body_surface, transform_mesh
from afb_dag.geometry.repair.solidify import repair
from afb_dag.model.colliders import ColliderRequest
from afb_dag.model.errors import CheckError
from afb_dag.model.files import Files
from afb_dag.model.plain import to_json
from afb_dag.model.results import uncached
from afb_dag.model.scene import Conversion
from afb_dag.model.settings.joints import JointSettings, JointThresholds, LatchSettings
from afb_dag.physics.articulation.kinematics import joint_line
from afb_dag.stages.mechanism import mechanism
from tests.physics.articulation.built import clear_colliders
from tests.physics.articulation.furniture import HINGE, SLIDE, block, box_solids, codes, drawer_solids, scene_of


def run(scene, joints, folder=".", latches=None, memo=uncached):
    meshes = {body.name: repair(body_surface(body)) for body in scene.bodies}
    return meshes, mechanism(
        scene,
        meshes,
        Files(folder),
        memo,
        profile="simulation_closed_surface",
        joints={name: JointSettings(**keys) for name, keys in joints.items()},
        latches={name: LatchSettings(**keys) for name, keys in (latches or {}).items()},
        base=None,
        joint_limits=JointThresholds(),
    )


def test_a_claim_rests_on_its_evidence_and_on_both_bodies(tmp_path):
    (tmp_path / "drawing.txt").write_text("An example.")
    keys, solids = {"hinge": HINGE | {"evidence": "drawing.txt"}}, box_solids()
    latches = {"clasp": {"joint": "hinge"}, "lock": {"joint": "hinge", "out_of_scope": True}}
    result = run(scene_of(**solids), keys, tmp_path, latches)[1]
    hinge, clasp = result.record.claims
    assert (hinge.id, clasp.id, list(hinge.evidence)) == ("joint:hinge", "joint:clasp", ["drawing.txt"])
    assert codes(result.findings) == ["joint_frictionless", "latch_out_of_scope"]
    for name, solid in solids.items():
        edited = scene_of(**solids | {name: solid - block((90, -80, 70), (110, -60, 100))})
        assert run(edited, keys, tmp_path)[1].record.claims[0].geometry_checksum != hinge.geometry_checksum


def test_reversed_limits_stop_the_item_before_an_engine_sees_them():
    with pytest.raises(CheckError, match=r"reversed limits.*limits_deg: \[0, 110\]"):
        run(scene_of(**box_solids()), {"hinge": HINGE | {"limits_deg": (110, 0)}})


@pytest.mark.parametrize(("play", "filtered"), [(0.0, ()), (-3.0, (("carcass", "drawer"),))])
def test_only_bodies_that_overlap_at_rest_are_filtered(play, filtered):
    record = run(scene_of(**drawer_solids(play)), {"slide": SLIDE})[1].record
    assert record.filtered_pairs == filtered
    assert bool(record.passages) != bool(filtered)


def test_a_joint_comes_from_a_file_in_the_sources_unit(tmp_path):
    solids = box_solids()
    scene = scene_of(box=solids["box"], lid=solids["lid"] + block((20, -60, 87), (50, -40, 110)))
    scene = replace(scene, conversion=Conversion("mm", 0.001, "item", "Z", "item"))
    turn, anchor = rotation_about((-1, 0, 0), 1.2), np.array([0, 0.07, 0.08])
    opened = transform_mesh(frame(turn, anchor - turn @ anchor), body_surface(scene.bodies[1]))
    lines = [f"v {x} {y} {z}" for x, y, z in opened.vertices * 1000] + [
        f"f {a} {b} {c}" for a, b, c in opened.faces + 1
    ]
    (tmp_path / "open.obj").write_text("\n".join(lines))
    result = run(scene, {"hinge": {"parent": "box", "child": "lid", "from_motion": {"after": "open.obj"}}}, tmp_path)[1]
    (joint,), (claim,) = result.record.joints, result.record.claims
    found, axis = joint_line(scene, joint)
    assert [*found[1:], *axis, *joint.limits] == pytest.approx([0.07, 0.08, -1, 0, 0, 0, 1.2], abs=1e-4)
    assert (claim.method, list(claim.evidence)) == ("from_motion", ["open.obj"])


def test_editing_one_drawer_redoes_no_work_on_the_other():
    seen, fresh = {}, []

    def memo(function, *arguments):
        key = function.__name__, to_json(arguments)
        if key not in seen:
            seen[key] = function(*arguments)
            fresh.append(function.__name__)
        return seen[key]

    solids = drawer_solids(play=12)
    carcass = solids["carcass"] + solids["carcass"].translate((0, 0, 119))
    for lower in (solids["drawer"], solids["drawer"] + block((-1, -9, 40), (20, 9, 60))):
        fresh.clear()
        scene = scene_of(carcass=carcass, drawer=lower, upper=solids["drawer"].translate((0, 0, 119)))
        meshes, result = run(scene, {"slide": SLIDE, "other": SLIDE | {"child": "upper"}}, memo=memo)
        requests = {name: ColliderRequest(one.source, one.solid, 0.005) for name, one in meshes.items()}
        clear_colliders(scene, result.record, requests, memo)
    assert fresh == ["sweep_pair", "measure_gap", "build_collider", "clear_pair"]


def test_the_stages_load_nothing_heavy_until_an_item_has_a_joint():
    code = (
        "import sys, afb_dag.stages.mechanism, afb_dag.stages.joint_validation;"
        "print(*{'numba', 'scipy', 'igl', 'mujoco', 'pxr', 'trimesh', 'manifold3d'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
