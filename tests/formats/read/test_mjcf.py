import subprocess
import sys

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

from afb_dag.formats.mjcf.read.reader import read_mjcf, read_model
from afb_dag.geometry.meshes import scene_surface
from afb_dag.model.files import Files
from afb_dag.model.joints import Latch, Mimic
from afb_dag.physics.articulation.kinematics import body_poses
from tests.formats.read.model_files import (
    WEDGE_OBJ,
    WEDGE_POINTS,
    bodies,
    bounds,
    codes,
    in_library,
    joints,
    mjcf,
    read,
    refusal,
    said,
    spaced,
    volume,
    write,
)

BALL = '<geom size="0.1"/>'
ARM = f"""<body name="a">{BALL}<joint name="p" ref="20"/>
<body name="b" pos="1 0 0">{BALL}<joint name="q" type="slide" ref="0.1"/><site name="s"/>
<body name="c" pos="1 0 0">{BALL}<joint name="r"/><site name="t" pos="-0.9 0 0"/></body></body></body>"""


def random_body(rng, depth):
    def three():
        return spaced(rng.normal(size=3))

    own = "".join(
        f'<joint name="j{rng.integers(1e9)}" type="{rng.choice(["hinge", "slide"])}" pos="{three()}" axis="{three()}" '
        f'ref="{rng.normal()}"/>'
        for _ in range(rng.integers(4))
    )
    below = "".join(random_body(rng, depth - 1) for _ in range(2)) if depth else ""
    body = f'<body name="b{rng.integers(1e9)}" pos="{three()}" euler="{three()}">{BALL}{own}{below}</body>'
    return f'<frame pos="{three()}" zaxis="{three()}">{body}</frame>'


@pytest.mark.parametrize("seed", range(4))
def test_kinematics_with_ref_frames_and_several_joints_on_a_body_agree_with_mujoco(tmp_path, seed):
    rng = np.random.default_rng(seed)
    path = mjcf(tmp_path, random_body(rng, 2), '<compiler angle="radian" eulerseq="zYx"/>')
    scene, model = read(path), mujoco.MjModel.from_xml_path(str(path))
    data, moves = mujoco.MjData(model), rng.normal(size=model.nq)
    data.qpos += moves
    mujoco.mj_kinematics(model, data)
    poses = body_poses(scene, scene.mechanism, {model.joint(index).name: q for index, q in enumerate(moves)})
    for body in map(data.body, range(1, model.nbody)):
        assert_allclose(poses[body.name][:3], np.column_stack([body.xmat.reshape(3, 3), body.xpos]), atol=1e-10)


def test_meshes_lie_where_mujoco_puts_them_but_are_not_rounded(tmp_path):
    write(tmp_path / "meshes/wedge.obj", WEDGE_OBJ)
    assets = """<compiler meshdir="meshes"/><default><mesh scale="2 -1 3"/></default><asset><mesh name="plain"
    file="wedge.obj" scale="1 1 1"/><mesh file="wedge.obj" refpos="1 2 3" refquat="1 2 3 4"/></asset>"""
    path = mjcf(tmp_path, '<body><geom type="mesh" mesh="wedge" pos="1 0 0" euler="10 20 30"/></body>', assets)
    ours, theirs = read(path), read_model(mujoco.MjModel.from_xml_path(str(path))).scene
    assert_allclose(scene_surface(ours).vertices, scene_surface(theirs).vertices, atol=1e-5)
    assert volume(ours) == pytest.approx(0.006)
    plain = read(mjcf(tmp_path, '<body><geom type="mesh" mesh="plain"/></body>', assets))
    assert np.array_equal(plain.bodies[0].parts[0].mesh.vertices, WEDGE_POINTS)


def test_includes_defaults_and_attached_models_pass_through_files(tmp_path):
    write(tmp_path / "parts/wedge.obj", WEDGE_OBJ)
    write(tmp_path / "parts/assets.xml", '<mujocoinclude><asset><mesh file="Wedge.obj"/></asset></mujocoinclude>')
    mjcf(tmp_path / "tool", f'<body name="tip">{BALL}<joint name="spin" range="0 90"/></body>', name="tool.xml")
    rest = """<include file="parts/assets.xml"/><asset><model name="tool" file="tool/tool.xml"/></asset>
    <default><default class="c"><geom type="mesh"/></default></default>"""
    world = '<body name="a" childclass="c"><geom mesh="Wedge"/><attach model="tool" body="tip" prefix="t_"/></body>'
    path = mjcf(tmp_path, world, rest)
    files = Files.around(path)
    scene = read_mjcf(path, files).scene
    assert list(bodies(scene)) == ["a", "t_tip"]
    assert joints(scene)["t_spin"].limits == pytest.approx((0, np.pi / 2))
    assert {"parts/assets.xml", "parts/Wedge.obj", "tool/tool.xml"} <= set(files.observed)


@pytest.mark.parametrize("rest", ['<include file="../far.xml"/>', '<asset><mesh file="../far.obj"/></asset>'])
def test_nothing_outside_the_library_is_read(tmp_path, rest):
    write(tmp_path / "far.xml", "<mujoco/>")
    write(tmp_path / "far.obj", WEDGE_OBJ)
    path = mjcf(tmp_path / "library", BALL, rest)
    assert refusal(path, in_library(path, path.parent)).code == "outside_library"


def test_an_error_names_the_line_of_the_included_file(tmp_path):
    write(
        tmp_path / "part.xml", '<mujoco>\n<!-- a\nb -->\n<body>\n<geom size="1"\n/>\n<geom sise="1"/></body></mujoco>'
    )
    finding = refusal(mjcf(tmp_path, '<include file="part.xml"/>'))
    assert finding.code == "invalid_mjcf" and "sise" in finding.message and "line 7 of part.xml" in finding.message


def test_limits_are_shifted_by_ref_and_reversed_ones_stay_reversed(tmp_path):
    world = f'<body>{BALL}<joint name="p" range="0 90" ref="30"/><joint name="q" axis="1 0 0" range="90 0"/></body>'
    found = joints(read(mjcf(tmp_path, world)))
    assert_allclose(np.degrees([found["p"].limits, found["q"].limits]), [[-30, 60], [90, 0]])


def test_only_stated_masses_are_kept_even_impossible_ones(tmp_path):
    world = f"""<body name="inferred">{BALL}</body>
    <body name="geoms"><geom size="1" mass="2"/><geom size="1" mass="3"/><geom size="1" density="0"/></body>
    <body name="turned">{BALL}<inertial pos="1 0 0" euler="0 0 90" mass="1" diaginertia="1 2 9"/></body>
    <body name="negative">{BALL}<joint/><inertial pos="0 0 0" mass="-1" fullinertia="1 1 1 5 0 0"/></body>"""
    found = {name: body.inertial for name, body in bodies(read(mjcf(tmp_path, world))).items()}
    assert found["inferred"] is None
    assert_allclose([found["geoms"].mass_kg, *np.diag(found["geoms"].inertia_kg_m2)], [5, 2, 2, 2])
    assert_allclose(found["turned"].inertia_kg_m2, np.diag([2, 1, 9]), atol=1e-12)
    assert (found["negative"].mass_kg, found["negative"].inertia_kg_m2[0, 1]) == (-1, 5)
    overruled = bodies(read(mjcf(tmp_path, world, '<compiler inertiafromgeom="true"/>')))
    assert overruled["turned"].inertial is None


@pytest.mark.parametrize(
    "actuator",
    [
        '<position joint="p" kp="30" kv="2" gear="3"/>',
        '<position joint="p" kp="30" dampratio="1" ctrlrange="0.2 1"/>',
        '<velocity joint="p" kv="2"/><position joint="p" kp="5"/>',
        '<general joint="p" biastype="affine" biasprm="4 0 -2"/>',
    ],
)
def test_a_drive_exerts_what_the_actuators_do(tmp_path, actuator):
    path = mjcf(tmp_path, ARM, f"<actuator>{actuator}</actuator>")
    drive, model = joints(read(path))["p"].drive, mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    data.qpos[0] += 0.3
    data.qvel[0] = 0.7
    mujoco.mj_forward(model, data)
    force = drive.stiffness * (drive.target - 0.3) + drive.damping * (drive.target_velocity - 0.7)
    assert force == pytest.approx(data.qfrc_actuator[0])


def test_a_motor_is_an_effort_limit_and_a_spring_is_a_drive(tmp_path):
    world = (
        f'<body>{BALL}<joint name="p" stiffness="4" springref="90" damping="2" frictionloss="3" armature="1"/></body>'
    )
    motor = '<actuator><motor joint="p" gear="50" ctrlrange="-2 1"/></actuator>'
    assert joints(read(mjcf(tmp_path, world.replace('stiffness="4"', ""), motor)))["p"].max_effort == 100
    joint = joints(read(mjcf(tmp_path, world, motor)))["p"]
    assert (joint.max_effort, joint.damping, joint.friction, joint.armature) == (None, 2, 3, 1)
    assert (joint.drive.stiffness, joint.drive.target) == pytest.approx((4, np.pi / 2))


def test_constraints_and_tendons(tmp_path):
    rest = """<equality><joint joint1="r" joint2="p" polycoef="0.1 -2 0 0 0"/>
    <joint name="catch" joint1="q" polycoef="0.2 0 0 0 0" active="false"/>
    <connect name="ring" body1="c" body2="a" anchor="0 1 0"/></equality>
    <tendon><fixed name="cord"><joint joint="q" coef="2"/><joint joint="r" coef="-1"/></fixed></tendon>
    <actuator><position tendon="cord" kp="7" forcerange="-5 5"/></actuator>
    <contact><exclude body1="c" body2="a"/></contact>"""
    scene = read(mjcf(tmp_path, ARM, rest))
    (loop,), (tendon,) = scene.mechanism.loops, scene.mechanism.tendons
    assert joints(scene)["r"].mimic == Mimic("p", -2, 0.1)
    assert scene.mechanism.latches == (Latch("catch", "q", 0.2, engaged=False),)
    assert (loop.bodies, loop.anchor_m.tolist()) == (("c", "a"), [2, 1, 0])
    assert tendon.joints == (("q", 2), ("r", -1))
    assert (tendon.drive.stiffness, tendon.drive.target, tendon.drive.max_force) == (7, -0.2, 5)
    assert scene.mechanism.filtered_pairs == (("a", "c"),)
    assert not scene.findings


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ('<equality><weld name="glue" body1="a" body2="c"/></equality>', "equality glue"),
        ('<equality><joint joint1="r" joint2="p" polycoef="0 1 1 0 0"/></equality>', "coupling"),
        ('<equality><connect site1="s" site2="t"/></equality>', "100 mm apart"),
        ('<tendon><spatial name="rope" damping="1"><site site="s"/><site site="t"/></spatial></tendon>', "rope"),
        ('<tendon><fixed range="0 1"><joint joint="r" coef="1"/></fixed></tendon>', "tendon 0"),
        ('<worldbody><flexcomp name="f" type="grid" count="2 2 1" dim="2"/></worldbody>', "flex"),
        ('<compiler settotalmass="1" boundmass="3"/>', "boundmass"),
    ],
)
def test_what_cannot_be_represented_is_reported(tmp_path, monkeypatch, capfd, rest, words):
    monkeypatch.chdir(tmp_path)
    assert words in said(read(mjcf(tmp_path, ARM, rest)))
    assert capfd.readouterr() == ("", "") and not (tmp_path / "MUJOCO_LOG.TXT").exists()


def test_a_ball_joint_becomes_three_hinges(tmp_path):
    scene = read(mjcf(tmp_path, f'<body name="a">{BALL}<joint name="hip" type="ball" range="0 45"/></body>'))
    assert [(joint.name, joint.limits[1]) for joint in scene.mechanism.joints] == [
        (f"hip_{x}", np.pi / 4) for x in "xyz"
    ]
    assert "joint_split" in codes(scene)


@pytest.mark.parametrize(
    ("base", "masks", "touches"), [("", "", True), ("<freejoint/>", "", False), ("", 'contype="0"', False)]
)
def test_a_child_collides_with_its_parent_where_it_does_in_mujoco(tmp_path, base, masks, touches):
    geom = f'<geom size="0.1" {masks}/>'
    path = mjcf(tmp_path, f'<body>{base}{geom}<body pos="0.1 0 0">{geom}<joint name="p"/></body></body>')
    model = mujoco.MjModel.from_xml_path(str(path))
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    assert joints(read(path))["p"].collide_with_parent == bool(data.ncon) == touches


LOOK = 'contype="0" conaffinity="0"'


@pytest.mark.parametrize(
    ("geoms", "visual"),
    [
        (f'<geom name="a" size="1" group="2" {LOOK}/><geom name="b" size="1" group="3"/>', ["a"]),
        (f'<geom name="a" size="1" group="1" {LOOK}/><geom name="b" size="1"/>', ["a"]),
        (f'<geom name="a" size="0.1" group="1" {LOOK}/><geom name="b" size="1"/>', ["a", "b"]),
        ('<geom name="a" size="1"/><geom name="b" size="1" group="3"/>', ["a"]),
        ('<geom name="a" size="1" rgba="0 0 0 0"/>', ["a"]),
    ],
)
def test_which_geoms_are_the_visual_surface(tmp_path, geoms, visual):
    assert [part.name for part in read(mjcf(tmp_path, f"<body>{geoms}</body>")).bodies[0].parts] == visual


def test_a_scene_is_not_part_of_the_item(tmp_path):
    world = f"""<geom type="plane" size="5 5 1"/><light/><geom name="table" type="box" size="3 3 3"/>
    <body name="target" mocap="true"><geom size="2"/></body>
    <body name="a"><freejoint/>{BALL}<body name="b">{BALL}<joint/></body></body>"""
    scene = read(mjcf(tmp_path, world))
    assert list(bodies(scene)) == ["a", "b"] and bounds(scene).max() == pytest.approx(0.1)
    assert all(word in said(scene) for word in ("ground", "light", "table", "target"))


def test_a_texture_is_named_and_not_opened(tmp_path):
    write(tmp_path / "flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n")
    rest = """<compiler texturedir="images"/><asset><mesh file="flat.obj"/><texture type="2d" file="wood.png"/>
    <material name="wood" texture="wood" roughness="0.3"/></asset>"""
    scene = read(mjcf(tmp_path, '<body><geom type="mesh" mesh="flat" material="wood"/></body>', rest))
    (surface,) = scene.surfaces
    assert (surface.maps["base_colour"].candidates, surface.roughness) == (("images/wood.png",), 0.3)
    assert scene.bodies[0].parts[0].uvs.tolist() == [[[0, 0], [1, 0], [0, 1]]]


def test_the_readers_load_nothing_heavy():
    readers = ", ".join(f"afb_dag.formats.{name}.read.reader" for name in ("mjcf", "usd", "urdf"))
    code = f"import sys, {readers}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"trimesh", "scipy", "numba", "pandas"} & set(loaded)
