"""Stock MJCF robots have springs, strong motors and soft couplings, none of which is a fault."""

import json

import mujoco
import numpy as np
import pytest

from afb_dag.engine.plan import Plan
from tests.formats.test_fittings import agreement, build
from tests.libraries import write
from tests.physics.articulation.robots import arm_urdf, box, joint, link, robot

SPRUNG = """<mujoco><option timestep=".005" integrator="Euler"/><worldbody><geom type="box" size=".05 .05 .01"/>
<body name="upper" pos="0 0 .05"><joint name="driven" axis="0 1 0" range="-60 60" stiffness="4" springref="20"/>
 <geom type="box" size=".01 .01 .05" pos="0 0 .06"/>
 <body name="lower" pos="0 0 .13"><joint name="passive" axis="0 1 0" range="-60 60" stiffness="2"/>
  <geom type="box" size=".01 .01 .04" pos="0 0 .06"/></body></body></worldbody>
<actuator><motor name="motor" joint="driven" gear="10" ctrlrange="-1 1"/></actuator></mujoco>"""


def test_a_joint_with_a_spring_keeps_it_and_gets_a_servo_that_overcomes_it(tmp_path):
    item = build(tmp_path, SPRUNG, "drives: auto\n")
    assert not [finding.message for finding in item.findings if finding.code == "servo_failed"]
    model = mujoco.MjModel.from_xml_path(item.mjcf)
    assert model.jnt_stiffness.tolist() == [4, 2]
    assert [model.actuator(index).name for index in range(model.nu)] == ["motor", "passive.servo"]
    assert model.actuator_forcerange[0].tolist() == [-10, 10]
    data = mujoco.MjData(model)
    data.ctrl[:] = [-1.0, 1.0]
    mujoco.mj_step(model, data, 1000)
    assert np.degrees(np.abs(data.qpos - data.ctrl)).max() < 1


def test_a_source_that_diverges_at_full_torque_is_compared_under_gentler_controls(tmp_path):
    wild = SPRUNG.replace('gear="10"', 'gear="12"').replace(' range="-60 60"', "").replace("stiffness", "user")
    build(tmp_path, wild.replace('pos="0 0 .05">', 'pos="0 0 .5">').replace(' user="2"', ' damping=".001"'))
    run = agreement(tmp_path)
    assert run["outcome"] == "passed"
    assert "the source diverges with more" in json.dumps(run)


def test_a_soft_coupling_of_the_source_is_no_fault_of_its_joints(tmp_path):
    coupling = '<equality><joint joint1="passive" joint2="driven" solref=".2 1" solimp=".5 .5 .001"/></equality>'
    source = SPRUNG.replace("stiffness", "damping").replace('pos="0 0 .06"', 'pos=".03 0 .06"')
    build(tmp_path, source.replace("<actuator>", f"{coupling}<actuator>"))


def test_colliders_keep_the_sources_margin_apart(tmp_path):
    sled = """<mujoco><default><geom margin=".0004"/></default><worldbody><body name="table">
    <geom type="box" size=".2 .2 .02"/><body name="sled" pos="0 0 .0701">
    <joint name="slide" type="slide" axis="1 0 0" range="-.1 .1" damping="1"/><geom type="box" size=".05 .05 .05"/>
    </body></body></worldbody></mujoco>"""
    model = mujoco.MjModel.from_xml_path(build(tmp_path, sled).mjcf)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert (model.geom_margin.max(), data.ncon) == (0.0004, 0)


def test_the_damping_of_a_follower_that_moves_only_a_frame_is_felt(tmp_path):
    ends = (0, 0, 0.05), (0, 1, 0), (-1, 1)
    follower = joint("follower", "revolute", "base", "frame", *ends).replace("<limit", '<mimic joint="lever"/><limit')
    links = link("base", box((0.1, 0.1, 0.02))), link("arm", box((0.01, 0.01, 0.04), (0, 0, 0.02))), link("frame")
    item = build(tmp_path, robot(*links, joint("lever", "revolute", "base", "arm", *ends), follower), name="rig.urdf")
    assert "follower_armature_added" in {finding.code for finding in item.findings}


@pytest.mark.parametrize(
    ("keys", "every", "some"),
    [
        ("material: steel\nmass: {from_source: true}", False, []),
        ("mass: 3", True, []),
        ("repairs: {every_body: true}", True, []),
        ("acceptance: {collider: {max_volume_ratio: 2}}", True, []),
        ("bodies: {jaw: {mass: 0.1}, palm: {material: steel}}", False, ["jaw"]),
    ],
)
def test_only_keys_that_need_a_volume_ask_for_solids(tmp_path, keys, every, some):
    write(tmp_path, {"arm/arm.urdf": arm_urdf(), "arm/item.yaml": keys})
    settings = Plan(str(tmp_path), None).items["arm"].settings
    assert (settings["needs_solids"], settings["solid_bodies"]) == (every, some)
