"""The package stage: its read-back against planted faults, its status, and its files."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
from pxr import Usd

from afb_dag.approval.seal import check_seal
from afb_dag.checks.readback.usd_check import validate
from afb_dag.formats.usd.write.usdz import usdz_bytes
from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.model.colliders import Collider
from afb_dag.model.errors import CheckError
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive, Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.results import Result
from afb_dag.model.scene import Body
from afb_dag.model.shapes import Hull
from tests.formats.write.build import run_stages
from tests.formats.write.items import EVERYTHING, block, box, box_body, item_of, jar, joint_between, machine

FAULTS = [
    ("layers/phy.usda", r"mass = 0.5", "mass = 0.5001", "the mass of"),
    ("layers/phy.usda", r"centerOfMass = \(0,", "centerOfMass = (0.0001,", "the centre of mass of"),
    ("layers/phy.usda", r"principalAxes = \(0.99875027, ", "principalAxes = (0.99875027, -", "the inertia of"),
    ("layers/phy.usda", r"principalAxes = \(0.99", "principalAxes = (0.5", "UsdValidation"),
    ("layers/phy.usda", r"points = \[\(-0.05", "points = [(-0.06", "collision shape 0"),
    ("layers/phy.usda", r"staticFriction = 0.4", "staticFriction = 0.5", "the contact values"),
    ("layers/phy.usda", r'"PhysicsRigidBodyAPI", ', "", "differs"),
    ("layers/geo.usda", r"points = \[\(-0.05", "points = [(-0.051", "the mesh base_skin"),
    ("layers/geo.usda", r"translate = \(0.3", "translate = (0.3001", "the position of drawer"),
    ("layers/art.usda", r"upperLimit = 85.94367", "upperLimit = 1.5", "the limits of the joint hinge"),
    ("layers/art.usda", r"stiffness = 0.034906585", "stiffness = 2", "the drive's stiffness of the joint hinge"),
    ("layers/art.usda", r'axis = "X"', 'axis = "Y"', "the axis of the joint slide"),
    ("layers/art.usda", r'"acceleration"', '"force"', "the acceleration drive of slide"),
    ("layers/art.usda", r"</machine/Bodies/knob>,", "", "the filter between base and knob"),
    ("layers/art.usda", r"jointEnabled = 0", "jointEnabled = 1", "latch 1"),
    ("mjcf/machine.xml", r'angle="radian"', 'angle="degree"', "the limits of the joint"),
    ("mjcf/machine.xml", r'mass="0.5"', 'mass="0.6"', "the mass of base"),
    ("mjcf/machine.xml", r'friction="0.3"', 'friction="1"', "the friction of"),
    ("mjcf/machine.xml", r'axis="1 0 0"', 'axis="-1 0 0"', "the axis of the joint slide"),
    ("mjcf/machine.xml", r'polycoef="0 -2', 'polycoef="0 2', "the coupling to hinge"),
    ("mjcf/machine.xml", r"<exclude .*?/>", "", "the filter between"),
    ("mjcf/machine.xml", r"<freejoint />", "", "the fixed joint from the world to base"),
    ("mjcf/machine.xml", r'type="slide"', 'type="slid"', "MuJoCo cannot load"),
    ("mjcf/machine.xml", r"lid.visual.0.stl", "gone.stl", "MuJoCo cannot load"),
    ("mjcf/machine.xml", r"lid.visual.0.stl", "knob.visual.0.stl", "the visual surface of lid"),
    ("urdf/machine.urdf", r'mass value="0.5"', 'mass value="0.6"', "the mass of base"),
    ("urdf/machine.urdf", r'<axis xyz="1 0 0"', '<axis xyz="-1 0 0"', "the axis of the joint slide"),
    ("urdf/machine.urdf", r'mu_static value="0.4"', 'mu_static value="1"', "the contact values of base"),
    ("urdf/machine.urdf", r"<drake:ignored.*?/>", "", "the filter between"),
    ("urdf/machine.urdf", r"lid.hull_0.obj", "gone.obj", "cannot be read back"),
    ("urdf/machine.urdf", r"lid.visual.0.stl", "gone.stl", "gone.stl"),
    ("urdf/meshes/lid.hull_0.obj", r"v -0.05", "v -0.06", "collision shape 0 of lid"),
]


@pytest.mark.parametrize(("file", "pattern", "replacement", "message"), FAULTS)
def test_a_fault_in_a_saved_file_fails_the_package(file, pattern, replacement, message):
    def edit(path, content):
        return re.sub(pattern, replacement, content.decode(), count=1).encode() if path == file else content

    result = run_stages(replace(machine(), approved=EVERYTHING), edit=edit)["package"]
    assert result.record == "failed"
    assert any(message in finding.message for finding in result.findings), result.findings
    assert not any("afb-" in finding.message for finding in result.findings), "a temporary folder is named"


def random_tree(seed):
    rng = np.random.default_rng(seed)

    def turn():
        return rotation_about(rng.normal(size=3), rng.uniform(0, np.pi))

    size = 10 ** rng.uniform(-2, 1)
    poses = [frame(turn(), size * rng.normal(size=3)) for _ in range(6)]
    bodies = [
        Body(f"b{i}", (), pose)
        if i and rng.random() < 0.3
        else box_body(f"b{i}", size * rng.uniform(0.1, 1, 3), pose=pose)
        for i, pose in enumerate(poses)
    ]
    joints = []
    for index, body in enumerate(bodies):
        parent = [None, *bodies][rng.integers(index + 1)]
        kind = str(rng.choice(["fixed", "revolute", "prismatic"]))
        drive = Drive(*rng.uniform(0, 5, 2), *rng.normal(size=2), mode=str(rng.choice(["force", "acceleration"])))
        moving = {
            "limits": tuple(np.sort(rng.normal(size=2))),
            "drive": drive,
            "damping": 0.1,
            "collide_with_parent": True,
        }
        values = {key: value for key, value in moving.items() if kind != "fixed" and rng.random() < 0.6}
        if rng.random() < 0.85:
            anchor, axis = size * rng.normal(size=3), rng.normal(size=3)
            joints.append(joint_between(f"j{index}", kind, parent, body, anchor, axis, turn(), **values))
    return item_of("tree", bodies, Mechanism(tuple(joints)))


@pytest.mark.parametrize("seed", range(15))
def test_any_forest_of_joints_comes_back_as_it_was_written(seed):
    assert run_stages(random_tree(seed))["package"].findings == ()


@pytest.mark.parametrize("name", ["1 lid.v2", "Küche & <co>", "a[1]", "x@y", "世界", "it's", "world", "50%s", "a#b"])
def test_any_item_name_gives_a_package_that_loads(build, name):
    built = build(block(name))
    assert built.findings == ()
    stage = built.stage()
    (body,) = stage.GetDefaultPrim().GetChild("Bodies").GetChildren()
    assert built.model().body(body.GetName()).mass[0] == 0.5


def test_the_three_results_are_separate_and_an_absent_one_is_no_pass(build):
    broken = Result(None, (Finding("not_watertight", "error", "It leaks."),))
    upstream = {"mesh_validation": broken, "scenarios": Result(None, figures={"task_fitness": "passed"})}
    built = build(replace(block(), approved=EVERYTHING), upstream=upstream)
    manifest = json.loads((built.folder / "evidence/physics-articulation.json").read_text())
    assert built.status == manifest["status"] == "failed"
    wanted = {"profile_conformance": "failed", "task_fitness": "passed", "physical_correspondence": "not_run"}
    assert manifest["results"] == wanted
    assert "It leaks." in (built.folder / "evidence/mesh_validation.json").read_text()


def test_the_manifest_gives_each_value_with_its_standing(build):
    def manifest(item):
        return json.loads((build(item).folder / "evidence/physics-articulation.json").read_text())

    jointed, filled = manifest(replace(machine(), approved=("joint:hinge",))), manifest(jar())
    joints = {joint["name"]: joint for joint in jointed["constraints"]["articulation"]["joints"]}
    assert (joints["hinge"]["limits"], joints["hinge"]["approved"], joints["spin"]["approved"]) == (
        [-0.2, 1.5],
        True,
        False,
    )
    assert (jointed["format_version"], jointed["bodies"]["tip"]["mass"]["method"]) == (1, "token")
    assert filled["configurations"]["half_full"]["masses"]["jar"]["dynamics_claimed"] is False
    assert filled["bodies"]["jar"]["collider"]["shapes"]["capsule"] == 1
    assert filled["simulation"]["contact_mapping"]["restitution"].startswith("Lost")


def test_a_hull_that_float32_flattens_is_refused():
    sheet = Collider((Hull(convex_points(box((0.05, 0.05, 1e-6), at=(0, 0, 100)))),), "auto", 0.001)
    with pytest.raises(CheckError, match="no volume in float32"):
        run_stages(replace(block(), colliders={"body": sheet}))


def test_an_appearance_mesh_has_no_physics(build):
    item = replace(block(), profile="appearance_mesh", colliders={}, mass=MassRecord(), materials=MaterialRecord())
    built = build(item)
    assert built.status == "released"
    assert not (built.folder / "mjcf").exists()
    assert "Physics" not in built.stage().ExportToString()


def test_a_moved_package_is_whole(build, tmp_path):
    moved = Path(shutil.move(build(jar()).folder, tmp_path / "some where else"))
    assert check_seal(moved) == []
    assert [path.name for path in moved.glob("*.usd*")] == ["jar.usda"]
    assert list(validate(Usd.Stage.Open(str(moved / "jar.usda")))) == []
    assert mujoco.MjModel.from_xml_path(str(moved / "mjcf/jar.xml")).nmesh == 3


def test_a_usdz_is_valid_alone_and_keeps_the_variants(build, tmp_path):
    built, archive = build(jar()), tmp_path / "jar.usdz"
    archive.write_bytes(usdz_bytes(built.usd))
    shutil.rmtree(built.folder)
    stage = Usd.Stage.Open(str(archive))
    assert list(validate(stage)) == []
    assert len(stage.GetDefaultPrim().GetVariantSet("configuration").GetVariantNames()) == 3


def test_other_processes_write_the_same_bytes_and_load_nothing_heavy():
    script = """
import sys
from tests.formats.write.build import run_stages
from tests.formats.write.items import jar, machine
items = [jar(), machine()][:: int(sys.argv[1])]
print(sorted(run_stages(item)["package"].files["evidence/checksums.json"] for item in items))
assert not {"numba", "trimesh", "pandas", "scipy"} & set(sys.modules)
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, order],
            cwd=Path(__file__).parents[3],
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed, order in (("1", "1"), ("2", "-1"))
    )
    assert b"phy.usdc" in first
    assert first == second
