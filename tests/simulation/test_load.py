"""`afb_dag.load`, as a user calls it, with nothing but a package."""

from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pybullet
import pytest

import afb_dag
from afb_dag.geometry.frames import frame
from afb_dag.model.joints import Mechanism
from afb_dag.simulation.engines.in_physx import physx, sapien
from tests.formats.write.build import Built
from tests.formats.write.items import box_body, item_of, jar, joint_between, machine

RELEASED = Path(__file__).parents[1] / "released/8be9738/packages"
QUARTER_TURN = (np.sqrt(0.5), 0, 0, np.sqrt(0.5))


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    case = box_body("case")
    drawer = box_body("drawer", pose=frame(position=(0.01, 0, 0)))
    slide = joint_between("slide", "prismatic", case, drawer, axis=(1, 0, 0), limits=(0.0, 0.3), friction=2.5)
    chest = item_of("chest", [case, drawer], Mechanism((joint_between("mount", "fixed", None, case), slide)))
    pair = item_of("pair", [case, replace(drawer, item_from_body=frame(position=(0, 0, 0.1)))])
    folder = tmp_path_factory.mktemp("packages")
    return {item.name: Built(item, folder).folder for item in (chest, jar(), machine(), pair)}


@pytest.fixture
def client():
    client = pybullet.connect(pybullet.DIRECT)
    yield client
    pybullet.disconnect(client)


def physx_scene():
    return sapien.Scene([physx.PhysxCpuSystem()])


def pulled_in_physx(package, force, client):
    scene = physx_scene()
    chest = afb_dag.load(package, scene)
    for _ in range(round(0.5 / scene.timestep)):
        chest.set_qf([force])
        scene.step()
    return chest.qpos[0]


def pulled_in_bullet(package, force, client):
    chest = afb_dag.load(package, client)
    for _ in range(120):
        pybullet.setJointMotorControl2(chest, 1, pybullet.TORQUE_CONTROL, force=force, physicsClientId=client)
        pybullet.stepSimulation(client)
    position = pybullet.getJointState(chest, 1, client)[0]
    pybullet.resetSimulation(client)
    return position


@pytest.mark.parametrize("pulled", [pulled_in_physx, pulled_in_bullet])
def test_a_drawer_stays_shut_under_less_than_its_friction(packages, client, pulled):
    assert abs(pulled(packages["chest"], 2.0, client)) < 1e-4
    assert pulled(packages["chest"], 3.0, client) == pytest.approx(0.5 / 0.5 * 0.5**2 / 2, rel=0.03)


def test_a_pose_a_configuration_and_contact_values_reach_each_engine(packages, client):
    placed = {"position_m": (1, 2, 3), "quaternion_wxyz": QUARTER_TURN, "configuration": "weighted"}
    spec = mujoco.MjSpec()
    top = afb_dag.load(packages["jar"], spec, **placed)
    body = spec.compile().body(top.name)
    assert (*body.pos, *body.quat, *body.mass) == pytest.approx((1, 2, 3, *QUARTER_TURN, 0.8))

    scene = physx_scene()
    entity = afb_dag.load(packages["jar"], scene, **placed)
    rigid = entity.find_component_by_type(physx.PhysxRigidDynamicComponent)
    assert (*entity.pose.p, *entity.pose.q, rigid.mass) == pytest.approx((1, 2, 3, *QUARTER_TURN, 0.8))
    surfaces = [shape.physical_material for shape in rigid.collision_shapes]
    values = [(one.static_friction, one.dynamic_friction, one.restitution) for one in surfaces]
    assert np.array(values) == pytest.approx(np.tile([0.4, 0.3, 0.2], (6, 1)))

    handle = afb_dag.load(packages["jar"], client, **placed)
    mass, friction, _, _, _, restitution, *_ = pybullet.getDynamicsInfo(handle, -1, client)
    position = pybullet.getBasePositionAndOrientation(handle, client)[0]
    assert (*position, mass, friction, restitution) == pytest.approx((1, 2, 3, 0.8, 0.3, 0.2))
    assert pybullet.getVisualShapeData(handle, physicsClientId=client)[0][4].endswith(b"jar.visual.0.stl")


def test_any_items_share_a_mujoco_spec_any_number_of_times(packages):
    spec = mujoco.MjSpec()
    spec.option.timestep = 0.001
    for name in ("chest", "chest", "pair", "machine"):
        afb_dag.load(packages[name], spec)
    model = spec.compile()
    assert model.joint("chest_2/slide").frictionloss == 2.5
    assert model.joint("machine/hinge").range == pytest.approx([-0.2, 1.5])
    assert (model.opt.timestep, model.opt.cone) == (0.001, mujoco.mjtCone.mjCONE_ELLIPTIC)


def test_loose_bodies_are_a_handle_each(packages, client):
    assert [len(afb_dag.load(packages["pair"], into)) for into in (mujoco.MjSpec(), physx_scene(), client)] == [2] * 3


def test_a_mechanism_with_every_kind_of_constraint_steps(packages, client):
    scene = physx_scene()
    scene.set_timestep(0.002)
    machine = afb_dag.load(packages["machine"], scene)
    for _ in range(200):
        scene.step()
    q = dict(zip((joint.name for joint in machine.active_joints), machine.qpos, strict=True))
    assert q["hinge"] > 0.1 and q["spin"] == pytest.approx(-2 * q["hinge"], abs=0.01)
    with pytest.warns(UserWarning, match="Bullet cannot simulate the driven tendon"):
        afb_dag.load(packages["machine"], client)


def test_a_package_of_format_1_loads(client):
    spec = mujoco.MjSpec()
    afb_dag.load(RELEASED / "case", spec)
    assert spec.compile().body_mass.sum() == pytest.approx(0.07)
    scene = physx_scene()
    assert sum(link.mass for link in afb_dag.load(RELEASED / "case", scene).links) == pytest.approx(0.07)
    assert pybullet.getNumJoints(afb_dag.load(RELEASED / "case", client), client) == 1


def test_a_wrong_call_is_explained(packages, tmp_path):
    spec = mujoco.MjSpec()
    for code, arguments, keys in [
        ("not_a_package", (tmp_path, spec), {}),
        ("load_target", (packages["jar"], "scene.xml"), {}),
        ("load_target", (packages["jar"], 999), {}),
        ("load_pose", (packages["jar"], spec, (1, 2)), {}),
        ("unknown_configuration", (packages["jar"], spec), {"configuration": "full"}),
    ]:
        with pytest.raises(afb_dag.UsageError) as caught:
            afb_dag.load(*arguments, **keys)
        assert caught.value.finding.code == code
