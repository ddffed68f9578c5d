"""The URDF, read by another library."""

import math
from dataclasses import replace

import mujoco
import numpy as np
import pytest
import yourdfpy

from afb_dag.geometry.frames import frame, rotation_about, transform_points
from afb_dag.model.joints import Mechanism
from afb_dag.physics.articulation.kinematics import body_poses
from tests.formats.write.items import box_body, item_of, jar, joint_between, machine


def load(built, **options):
    return yourdfpy.URDF.load(str(built.folder / f"urdf/{built.item.name}.urdf"), **options)


def assert_links_follow(robot, item, q):
    """Each link's centre of mass, inertia and visual surface are where the records put them."""
    poses = body_poses(item.scene, item.mechanism, q)
    robot.update_cfg(q)
    for body in (body for body in item.scene.bodies if body.parts):
        link, world, mass = (
            robot.link_map[body.name],
            robot.get_transform(body.name),
            item.mass.bodies[body.name].inertial,
        )
        turn, pose = (world @ link.inertial.origin)[:3, :3], poses[body.name]
        assert (world @ link.inertial.origin)[:3, 3] == pytest.approx(transform_points(pose, mass.centre_m), abs=1e-9)
        wanted = pose[:3, :3] @ mass.inertia_kg_m2 @ pose[:3, :3].T
        assert turn @ link.inertial.inertia @ turn.T == pytest.approx(wanted, abs=1e-12)
        assert world @ link.visuals[0].origin == pytest.approx(pose, abs=1e-9)


def test_kinematics_agree_with_the_records(build):
    item = machine(fixed=True)
    robot = load(build(item))
    assert len(robot.scene.geometry) == 5
    for values in np.random.default_rng(0).uniform(0, 0.1, (5, 3)) * [10, 10, 1]:
        assert_links_follow(robot, item, dict(zip(("hinge", "swivel", "slide"), values, strict=True)))
    hinge, spin = robot.joint_map["hinge"], robot.joint_map["spin"]
    assert (hinge.limit.lower, hinge.limit.upper, hinge.limit.effort, hinge.limit.velocity) == (-0.2, 1.5, 9, 3)
    assert (spin.type, spin.mimic.multiplier) == ("continuous", -2)


@pytest.mark.parametrize("pitch", [math.pi / 2, -math.pi / 2, math.pi / 2 - 1e-9])
def test_a_joint_frame_at_gimbal_lock_keeps_its_rotation(build, pitch):
    body = box_body("arm")
    turn = rotation_about([0, 0, 1], 0.7) @ rotation_about([0, 1, 0], pitch) @ rotation_about([1, 0, 0], 0.2)
    item = item_of("arm", [body], Mechanism((joint_between("j", "revolute", None, body, axis=(1, 0, 0), turn=turn),)))
    assert_links_follow(load(build(item), load_meshes=False), item, {"j": 0.4})


def test_every_shape_is_there_and_mujoco_loads_the_file(build):
    built = build(replace(jar(), grasps=()))
    geometries = [collision.geometry for collision in load(built, load_meshes=False).link_map["jar"].collisions]
    assert list(geometries[1].box.size) == [0.02, 0.04, 0.01]
    assert (geometries[2].sphere.radius, geometries[3].cylinder.length) == (0.01, 0.01)
    files = [geometry.mesh.filename for geometry in geometries if geometry.mesh]
    assert files == ["meshes/jar.hull_0.obj", "meshes/jar.capsule_4.obj", "meshes/jar.hull_5.obj"]
    model = mujoco.MjModel.from_xml_path(str(built.folder / "urdf/jar.urdf"))
    assert model.geom_contype.sum() == 6


def test_a_floating_root_stands_where_the_item_has_it(build):
    item = machine()
    built = build(item)
    assert built.findings == ()
    assert_links_follow(load(built), item, {"hinge": 0.3})


def test_a_bare_frame_weighs_next_to_nothing(build):
    model = mujoco.MjModel.from_xml_path(str(build(machine(fixed=True)).folder / "urdf/machine.urdf"))
    assert model.body("gimbal").mass[0] == pytest.approx(1e-6)


def test_loose_bodies_have_a_file_each_and_fall_in_bullet(build):
    pybullet = pytest.importorskip("pybullet")
    built = build(item_of("pair", [box_body("jar"), box_body("lid", pose=frame(position=(0, 0, 0.1)))]))
    assert built.findings == ()
    client = pybullet.connect(pybullet.DIRECT)
    pybullet.setGravity(0, 0, -10, client)
    files = sorted((built.folder / "urdf").glob("*.urdf"))
    assert [file.name for file in files] == ["pair.jar.urdf", "pair.lid.urdf", "pair.urdf"]
    bodies = [pybullet.loadURDF(str(file), (n, 0, 0), physicsClientId=client) for n, file in enumerate(files)]
    for _ in range(48):
        pybullet.stepSimulation(client)
    heights = [pybullet.getBasePositionAndOrientation(body, client)[0][2] for body in bodies]
    assert heights == pytest.approx([-0.2, -0.1, -0.2], abs=0.01)
    assert pybullet.getDynamicsInfo(bodies[0], -1, client)[1] == 0.3
    pybullet.disconnect(client)
