"""An imported model stays whole. MuJoCo, given the source itself, is the second method."""

import json
from hashlib import sha256
from xml.etree.ElementTree import parse

import mujoco
import numpy as np
import pytest

from afb_dag import api, verify_package

SOURCE = """<mujoco model="rig">
<option timestep="0.001" noslip_iterations="3"><flag warmstart="disable"/></option>
<default><position kp="3.123456789" forcerange="-0.1 20"/>
 <default class="limb"><joint damping=".02" armature=".01"/><geom friction="0.7 .02"/></default></default>
<worldbody><camera name="overview" pos="0 -1 0" mode="targetbody" target="upper arm"/>
 <body name="base" pos="0 0 .5">{base}<geom type="box" size=".04 .04 .02" mass="1"/><site name="anchor" pos=".05 0 0"/>
  <body name="upper arm" pos="0 0 .07" gravcomp=".5" childclass="limb">
   <joint name="shoulder joint" axis="0 1 0" ref="10" range="-20 40" stiffness=".3" springref="25"/>
   <geom type="capsule" fromto="0 0 0 0 0 .1" size=".012" density="2500"/>
   <geom name="pulley" type="sphere" size=".013" pos="0 0 .05" contype="0" conaffinity="0" mass="0"/>
   <body name="lower" pos="0 0 .15"><frame pos="0 0 .001"><site name="tcp" pos="0 0 .1" euler="0 90 0"/></frame>
    <joint name="elbow" axis="0 1 0" range="-40 40" frictionloss=".001"/>
    <geom type="capsule" fromto="0 0 0 0 0 .08" size=".01" mass=".1" condim="4" solref=".01 1" friction="1.5 .05 .001"/>
    <camera name="wrist" pos="0 .03 .1" fovy="70"/>
    <body name="finger" pos="0 0 .12"><joint name="slide" type="slide" axis="0 0 1" range="0 .02"/>
     <geom type="box" size=".01 .01 .01" mass=".02"/></body></body></body></body></worldbody>
<tendon><spatial name="cable" stiffness="5" range="0 .5"><site site="anchor"/><geom geom="pulley"/><site site="tcp"/>
 </spatial><fixed name="sum" damping=".01">
 <joint joint="shoulder joint" coef="1"/><joint joint="elbow" coef="-.5"/></fixed>
</tendon>
<actuator><motor name="pull" tendon="cable" ctrlrange="-.2 0"/>
 <position name="a2" joint="elbow" gear="2" armature=".005" damping=".01" dampratio="1" ctrlrange="-.5 .5"/>
 <pid name="a1" joint="shoulder joint" kp="2" kv=".1"/><intvelocity joint="slide" actrange="0 .02" ctrlrange="-.1 .1"/>
</actuator>
<sensor><jointpos name="q" joint="shoulder joint"/><framepos name="p" objtype="site" objname="tcp"/>
 <force name="f" site="tcp"/><tendonpos tendon="cable"/><actuatorfrc actuator="a2"/></sensor>
<keyframe><key name="home" qpos="{pose} .3 .2 .01" ctrl="-.1 .2 .3 0 0" act=".01"/></keyframe></mujoco>"""
FIXED = SOURCE.format(base="", pose="")
FREE = SOURCE.format(base='<freejoint name="root"/>', pose=".1 .2 .6 .8 0 .6 0")


def build(folder, source, keys="", name="rig.xml"):
    (folder / "rig").mkdir(exist_ok=True)
    (folder / "rig" / name).write_text(source)
    (folder / "rig/item.yaml").write_text(f"source: {name}\n{keys}")
    (item,) = api.build(folder, jobs=1).items
    assert item.status == "draft", item.findings
    return item


def package_of(folder):
    return next(folder.rglob("mjcf/rig.xml")).parents[1]


def models(folder, source):
    return mujoco.MjModel.from_xml_string(source), mujoco.MjModel.from_xml_path(
        str(package_of(folder) / "mjcf/rig.xml")
    )


def agreement(folder):
    runs = json.loads((package_of(folder) / "evidence/scenarios.json").read_text())
    return next((run for run in runs["evidence"]["scenarios"] if run["name"] == "agreement"), None)


def actuator_names(model):
    return [mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_ACTUATOR, index) for index in range(model.nactuator)]


def at_home(model):
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
    mujoco.mj_forward(model, data)
    return data


@pytest.mark.parametrize("source", [FIXED, FREE], ids=["fixed", "free"])
def test_source_and_package_move_and_sense_alike_from_a_keyframe(tmp_path, source):
    item = build(tmp_path, source)
    assert "not_represented" not in {finding.code for finding in item.findings}
    original, package = models(tmp_path, source)
    assert actuator_names(package) == ["pull", "a2", "a1", None]
    assert (package.opt.timestep, package.opt.noslip_iterations) == (0.001, 3)
    assert package.opt.disableflags == original.opt.disableflags
    assert package.cam("wrist").fovy == 70
    assert package.cam_targetbodyid[package.cam("overview").id] == package.body("upper_arm").id
    pads = (package.geom_bodyid == package.body("lower").id) & (package.geom_contype > 0)
    assert package.geom_friction[pads].tolist() == [[1.5, 0.05, 0.001]]
    assert (package.geom_condim[pads], package.geom_solref[pads, 0]) == (4, 0.01)
    readings = []
    for model in (original, package):
        data = at_home(model)
        mujoco.mj_step(model, data, nstep=300)
        readings.append(np.r_[data.qpos, data.sensordata])
    np.testing.assert_allclose(*readings, atol=1e-4)
    assert agreement(tmp_path)["outcome"] == "passed"
    assert verify_package(package_of(tmp_path)).passed


def test_a_body_with_two_joints_swims_as_its_source_does(tmp_path):
    twice = FIXED.replace('<joint name="elbow"', '<joint name="twist" axis="0 0 1"/><joint name="elbow"')
    source = twice.replace("<option ", '<option density="4000" viscosity="1" ').replace(".3 .2 .01", ".3 0 .2 .01")
    build(tmp_path, source)
    original, package = models(tmp_path, source)
    assert package.nbody == original.nbody
    assert agreement(tmp_path)["measured"] < 1e-3


SLED = """<mujoco><option timestep=".004"/><default><geom type="box" condim="1" friction=".7" solref=".02 1"/></default>
<worldbody><body name="sled"><freejoint/><geom size=".2 .1 .02" mass="2"/>
 <geom name="zone" type="ellipsoid" size=".1 .1 .3" contype="0" conaffinity="0" mass="0" rgba="0 0 0 0"/>
 <body name="load" pos="0 0 .041"><joint name="shift" type="slide" axis="1 0 0" range="-.1 .1" solreflimit=".08 1"/>
  <geom size=".02 .02 .02" mass=".1"/></body></body>
<body name="puck" pos="1 0 0"><freejoint/><geom size=".03 .03 .02" mass=".1"/></body></worldbody>
<actuator><motor joint="shift" ctrlrange="-1 1"/></actuator>
<sensor><framepos objtype="geom" objname="zone"/></sensor></mujoco>"""


def test_the_scenarios_run_the_published_file_with_the_sources_own_softness(tmp_path):
    """The puck is stated to be free, the sled has friction only from the floor, and its zone touches nothing."""
    item = build(tmp_path, SLED, "grasps: none")
    warned = {finding.code for finding in item.findings if finding.severity != "info"}
    assert warned == {"joint_soft_in_source"}
    path = package_of(tmp_path) / "mjcf/rig.xml"
    evidence = json.loads((package_of(tmp_path) / "evidence/scenarios.json").read_text())["evidence"]
    assert sha256(path.read_bytes()).hexdigest() in evidence["contexts"]["default"].values()
    assert evidence["contexts"]["default"]["runtime"]["timestep_s"] == 0.004
    scene = mujoco.MjSpec.from_file(str(path))
    scene.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], pos=[0, 0, -0.019])
    model = scene.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert set(data.contact.dim) == {3}


def test_an_edited_fitting_does_not_verify(tmp_path):
    build(tmp_path, FIXED)
    path = package_of(tmp_path) / "mjcf/rig.xml"
    path.write_text(path.read_text().replace('gravcomp="0.5"', 'gravcomp="1"'))
    assert not verify_package(package_of(tmp_path)).passed


def test_the_users_keys_win_and_the_order_of_controls_stays(tmp_path):
    keys = """base: fixed
joints: {elbow: {drive: {stiffness_nm_rad: 9}}, slide: {type: fixed}}
contact: {static_friction: 0.3, dynamic_friction: 0.3}
tuning: [{reason: example, runtime: {timestep_s: 0.0005}}]
"""
    item = build(tmp_path, FREE, keys)
    package = models(tmp_path, FREE)[1]
    assert actuator_names(package) == ["pull", "a2", "a1"]
    assert package.actuator_biasprm[1, 1] == -9
    assert package.opt.timestep == 0.0005
    assert set(package.geom_friction[package.geom_contype > 0, 0]) == {0.3}
    assert package.key("home").qpos.tolist() == [0.3, 0.2]
    assert any(one.code == "not_represented" and "actuator 3" in one.message for one in item.findings)


@pytest.mark.parametrize(
    ("joints", "tendons", "stiffness"),
    [("{}", 2, 0.3), ("{elbow: {type: fixed}, shoulder_joint: {drive: none}}", 1, 0.0)],
    ids=["as stated", "fixed and undriven"],
)
def test_a_servo_on_a_tendon_over_a_joint_with_a_reference(tmp_path, joints, tendons, stiffness):
    source = FIXED.replace('<motor name="pull" tendon="cable"', '<position kv=".1" name="pull" tendon="sum"')
    build(tmp_path, source, f"joints: {joints}")
    package = models(tmp_path, source)[1]
    assert (package.ntendon, package.joint("shoulder_joint").stiffness) == (tendons, stiffness)


def test_sites_and_keyframes_follow_a_moved_origin(tmp_path):
    build(tmp_path, FREE, "origin_m: [0.1, 0, 0.5]")
    original, package = map(at_home, models(tmp_path, FREE))
    np.testing.assert_allclose(package.site("tcp").xpos, original.site("tcp").xpos - [0.1, 0, 0.5], atol=1e-9)


def test_what_is_neither_read_nor_kept_is_named_and_fails_the_agreement(tmp_path):
    paddle = FIXED.replace('mass=".02"', 'mass=".02" fluidshape="ellipsoid" fluidcoef="900 900 900 0 0"')
    item = build(tmp_path, paddle.replace("<option ", '<option density="1000" '))
    assert agreement(tmp_path)["outcome"] == "failed"
    assert any(one.code == "not_represented" and "fluidshape" in one.message for one in item.findings)


def test_a_urdf_keeps_its_transmission_and_rotor_and_names_the_rest(tmp_path):
    box = '<visual><origin xyz="0 0 {}"/><geometry><box size=".1 .1 .1"/></geometry></visual>'
    urdf = f"""<robot name="r" xmlns:drake="http://drake.mit.edu">
    <link name="a">{box.format(0)}</link><link name="b">{box.format(0.11)}<buoyancy volume="1"/></link>
    <joint name="the joint" type="continuous"><parent link="a"/><child link="b"/><axis xyz="0 0 1"/>
      <dynamics damping="1" spring_stiffness="3"/></joint>
    <transmission name="t"><type>SimpleTransmission</type><joint name="the joint"/>
      <actuator name="m"><drake:gear_ratio value="100"/><drake:rotor_inertia value="2e-6"/></actuator></transmission>
    </robot>"""
    item = build(tmp_path, urdf, name="rig.urdf")
    package = package_of(tmp_path)
    assert mujoco.MjModel.from_xml_path(str(package / "mjcf/rig.xml")).joint("the_joint").armature == pytest.approx(
        0.02
    )
    written = parse(package / "urdf/rig.urdf").find("transmission")
    assert (written.findtext("type"), written.find("joint").get("name")) == ("SimpleTransmission", "the_joint")
    lost = " ".join(one.message for one in item.findings if one.code == "not_represented")
    assert "<buoyancy>" in lost
    assert "spring_stiffness" in lost
    assert verify_package(package).passed
