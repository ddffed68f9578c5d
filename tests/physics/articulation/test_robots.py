"""A generated arm, and furniture whose motion needs a reviewer, through whole builds."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import parse

import mujoco
import numpy as np
import pytest
from ruamel.yaml import YAML

import afb_dag
from afb_dag.approval.approvals import PUBLISHED_APPROVALS, approvals_bytes, read_approvals
from afb_dag.engine.outputs import Outputs
from afb_dag.model.exports import exported_inertial
from afb_dag.model.settings.grasps import Gripper
from afb_dag.physics.articulation.hardest_poses import HoldingLoads
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.servos import joint_loads, sample_poses
from afb_dag.simulation.engines.in_mujoco import MujocoWorld
from afb_dag.simulation.grasping.calibration import calibrate
from afb_dag.simulation.joints.servos import servo_trials
from tests.approval.commands import run
from tests.approved import CHEST, _chest_obj
from tests.checks.forging import faults, forge, reseal
from tests.libraries import add_box, write
from tests.physics.articulation.furniture import codes
from tests.physics.articulation.robots import arm_urdf

CASES = Path(__file__).parents[2] / "cases"
MOTIONS = {"overrun": ("[0, 90]", "[-20, 90]"), "gap": ("[0, 0.06, 0.041]", "[0, 0.09, 0.041]")}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    root = tmp_path_factory.mktemp("robots")
    keys = "material: aluminium\ndrives: auto\n"
    write(root, {"arm/arm.urdf": arm_urdf(), "arm/item.yaml": keys + "planning: {spheres: 24}\n"})
    write(root, {"weak/arm.urdf": arm_urdf(shoulder_effort=1), "weak/item.yaml": keys})
    loose = arm_urdf().replace('<link name="world"></link>', "").replace('lower="-3.1"', 'lower="1.5"')
    write(root, {"bent/arm.urdf": re.sub('<joint name="mount".*?</joint>', "", loose), "bent/item.yaml": "{}"})
    write(root, {"library.yaml": "grippers: {hand: {item: arm}}\n"})
    add_box(root, "cube", "gripper: hand\ngrasps: auto\n", (0.025, 0.025, 0.04))
    shutil.copytree(CASES / "import" / "hinge-rub", root / "rub")
    for name, change in MOTIONS.items():
        files = {"item.yaml": CHEST.replace(*change), "chest.obj": _chest_obj(), "scale.txt": "An example reading."}
        write(root / name, files)
    return root


@pytest.fixture(scope="module")
def events():
    return []


@pytest.fixture(scope="module")
def items(library, events):
    report = afb_dag.build(library, jobs=1, listener=lambda *event: events.append(event))
    return {item.name: item for item in report.items}


def record(library, asset):
    return Outputs(library / "build").record("arm", asset)


def test_an_arm_that_can_strike_itself_is_a_draft_that_verifies(items):
    assert items["arm"].status == "draft"
    assert "joints_obstruct" in codes(items["arm"].findings, "warning")
    assert not faults(Path(items["arm"].usd).parent)


def test_a_loose_arm_whose_limits_exclude_its_reference_pose_rests_quietly(items):
    item = items["bent"]
    assert item.status == "draft"
    assert "joint_rest_outside_limits" in codes(item.findings)
    assert "scenario_failed" not in codes(item.findings)


def test_progress_names_the_body_at_work(items, events):
    assert events[events.index(("arm", "started", "repaired_mesh")) + 1] == ("arm", "working", "base")
    assert ("arm", "working", "elbow") in events


def test_a_door_that_rubs_a_little_is_a_draft_with_a_warning(items):
    (rub,) = [finding for finding in items["rub"].findings if finding.code == "joint_rub"]
    assert (items["rub"].status, rub.severity) == ("draft", "warning")
    assert float(rub.actual.split()[0]) == pytest.approx(1.9, abs=0.2)


@pytest.mark.parametrize("name", MOTIONS)
def test_an_overrun_or_a_wide_gap_is_released_only_once_approved(library, items, name, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    own = shutil.copytree(library / name, tmp_path / "library" / name).parent
    claim = f"motion:hinge/{name}"
    assert any(claim in finding.remedy for finding in items[name].findings)
    run("approve", own, "--all", "--yes", "--reviewer", "example")
    assert not faults(own / "build" / "released" / name)
    cut = shutil.copytree(own / "build" / "released" / name, tmp_path / name)
    signed = read_approvals(cut / PUBLISHED_APPROVALS)
    (cut / PUBLISHED_APPROVALS).write_bytes(approvals_bytes([one for one in signed if one.statement.kind != "motion"]))
    (cut / "evidence/review.json").write_text("{}")
    assert f"{claim} has no valid approval" in faults(reseal(cut))
    (approvals,) = (own / name).glob("*approvals*")
    stated = json.loads(approvals.read_text())
    stated["approvals"] = [one for one in stated["approvals"] if f'"hinge/{name}' not in json.dumps(one)]
    approvals.write_text(json.dumps(stated))
    (item,) = afb_dag.build(own, jobs=1).items
    assert item.status == "draft"
    assert [finding.message for finding in item.findings if finding.code == "approval_pending"] == [
        f"Waiting for approval: {claim}."
    ]


def test_the_servos_hold_any_pose_and_arrive_without_overshoot(items):
    model = mujoco.MjModel.from_xml_path(items["arm"].mjcf)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    data = mujoco.MjData(model)
    random = np.random.default_rng(1)
    for pose in random.uniform(*model.jnt_range.T, (10, model.nq)):
        data.qpos[:] = data.ctrl[:] = pose
        mujoco.mj_step(model, data, 500)
        assert np.degrees(np.abs(data.qpos - pose)).max() < 1
    for joint in range(model.nq):
        mujoco.mj_resetData(model, data)
        data.ctrl[joint] = 0.7
        track = []
        for _ in range(200):
            mujoco.mj_step(model, data, 5)
            track.append(data.qpos[joint])
        assert track[-1] == pytest.approx(0.7, abs=np.radians(1))
        assert max(track) < track[-1] + 0.005
    assert "servo_failed" not in codes(items["arm"].findings)


def test_a_joint_too_weak_for_its_load_keeps_the_item_a_draft(items):
    assert items["weak"].status == "draft"
    assert {finding.place for finding in items["weak"].findings if finding.code == "servo_failed"} == {"shoulder"}


@pytest.fixture(scope="module")
def loaded(library, items):
    scene = record(library, "source_geometry")
    masses = record(library, "mass_record").bodies
    inertials = {body.name: exported_inertial(masses, body.name) for body in scene.bodies}
    return Linkage(scene, record(library, "drives")), inertials


def test_the_joints_loads_are_those_that_mujoco_finds(items, loaded):
    loads = joint_loads(*loaded, 9.81)
    model = mujoco.MjModel.from_xml_path(items["arm"].mjcf)
    data = mujoco.MjData(model)
    data.qpos[:] = loads.poses[-1]
    mujoco.mj_forward(model, data)
    masses = np.zeros((model.nv, model.nv))
    for column, unit in zip(masses, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, data, column, unit)
    assert loads.weights[-1] == pytest.approx(-data.qfrc_bias, abs=1e-6)
    assert loads.masses[-1] == pytest.approx(masses, abs=1e-7)


def test_the_hardest_poses_are_harder_than_any_of_many_and_are_what_mujoco_finds(items, loaded):
    linkage = loaded[0]
    loads = HoldingLoads(*loaded, {}, 9.81)
    poses, hardest = loads.hardest(sample_poses(linkage))
    model = mujoco.MjModel.from_xml_path(items["arm"].mjcf)
    data = mujoco.MjData(model)

    def weights(pose):
        data.qpos[:] = pose
        mujoco.mj_forward(model, data)
        return np.abs(data.qfrc_bias)

    assert np.diagonal([weights(pose) for pose in poses]) == pytest.approx(hardest, abs=1e-6)
    assert ((poses >= model.jnt_range[:, 0]) & (poses <= model.jnt_range[:, 1])).all()
    many = np.random.default_rng(2).uniform(*model.jnt_range.T, (3000, model.nq))
    assert (np.max([weights(pose) for pose in many], axis=0) <= 1.001 * hardest + 1e-6).all()


def test_a_servo_without_its_damping_is_found_to_ring(library, loaded):
    saved = record(library, "mjcf_model")
    damping = loaded[0].joints["pan"].drive.damping
    planted = replace(saved, xml=saved.xml.replace(f' -{damping:g}"', ' 0"'))
    trials = servo_trials(MujocoWorld(planted), *loaded, loaded[0].drivers)
    assert ("pan", "ringing") in {(one.subject, one.measure.quantity) for one in trials if not one.measure.passed}


def test_the_hand_of_an_arm_with_one_moving_jaw_is_a_gripper(library, items):
    hand = calibrate(Gripper(item="arm"), record(library, "mjcf_model"))
    assert "fore" not in hand.model.xml
    assert hand.grasp_from_model[2, :3] == pytest.approx([0, 0, 1])
    assert hand.postures[0].opening_m < 0.004 < 0.04 < hand.widest_m
    assert items["cube"].figures["grasps_passed"] == 3


def test_both_files_of_spheres_agree(items):
    folder = Path(items["arm"].usd).parent / "planning"
    stated = YAML(typ="safe").load(folder / "arm.spheres.yaml")["collision_spheres"]
    model = mujoco.MjModel.from_xml_path(str(folder / "arm.spheres.urdf"))
    assert sorted(model.geom_size[:, 0]) == sorted(one["radius"] for link in stated.values() for one in link)
    assert 20 <= model.ngeom <= 24
    reasons = {one.get("reason") for one in parse(folder / "arm.srdf").findall("disable_collisions")}
    assert reasons == {"Adjacent", "Never"}


@pytest.mark.parametrize(
    ("patterns", "old", "new", "words"),
    [
        ("*.srdf", "</robot>", '  <disable_collisions link1="base" link2="jaw" reason="Never" />\n</robot>', "collide"),
        ("*.srdf", "</robot>", '<disable_default_collisions link="jaw" /></robot>', "arm.srdf differs"),
        ("*.yaml", r"radius: 0\.0\d", "radius: 0.00", "arm.spheres.urdf differs"),
        ("*.urdf *.yaml", r'(radius(: |="))0\.0[2-9]', r"\g<1>0.01", "do not enclose"),
    ],
)
def test_edited_files_for_planners_do_not_verify(items, tmp_path, patterns, old, new, words):
    package = shutil.copytree(Path(items["arm"].usd).parent, tmp_path / "copy")
    assert words in faults(forge(package, " ".join(f"planning/{one}" for one in patterns.split()), old, new))
