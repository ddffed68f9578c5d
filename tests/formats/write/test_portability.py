"""The saved files mean the same in any scene, beside any item, and keep to the limits of other engines."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import frame, rotation_about, transform_points
from afb_dag.geometry.meshes import loose_mesh, transform_mesh
from afb_dag.model.colliders import Collider
from afb_dag.model.joints import Drive, Mechanism, Mimic
from afb_dag.model.scene import Body, Part
from afb_dag.model.shapes import Primitive
from afb_dag.physics.articulation.kinematics import body_poses
from tests.formats.write.items import block, box_body, item_of, jar, joint_between, machine

HOSTILE_DEFAULTS = """<compiler autolimits="false" meshdir="elsewhere"/><default>
<mesh scale="2 2 2" maxhullvert="4"/>
<geom pos="1 0 0" quat="0 1 0 0" friction="3 3 3" condim="6" priority="5" solmix="9" solref="1 1" solimp=".1 .2 .3 .4 5"
 margin=".1" gap=".1" contype="4" conaffinity="4" fluidshape="ellipsoid"/>
<joint stiffness="100" springref="1" ref="1" damping="7" armature="7" frictionloss="7" range="-.1 .1" limited="true"
 margin=".2" actuatorfrclimited="true" actuatorfrcrange="-.1 .1" solimplimit=".1 .2 .3 .4 5"/>
<pair gap=".1" condim="6" solreffriction="1 1"/>
<equality active="false" solimp=".1 .2 .3 .4 5"/>
<tendon stiffness="9" damping="9" frictionloss="9" limited="true" range="0 .1"/>
<position kp="50" kv="3" gear="9" timeconst=".3" forcelimited="true" forcerange="-.1 .1" inheritrange="1"/>
</default>"""


def including(folder, names, before="", after="", place="mjcf"):
    includes = "".join(f'<include file="{name}/{place}/{name}.xml"/>' for name in names)
    (folder / "scene.xml").write_text(f"<mujoco>{before}{includes}{after}</mujoco>", encoding="utf-8")
    return mujoco.MjModel.from_xml_path(str(folder / "scene.xml"))


def with_prior(item):
    contact = item.materials.bodies["body"]
    sources = dict.fromkeys(("static_friction", "dynamic_friction"), "a handbook")
    prior = replace(contact, claim=replace(contact.claim, values={"sources": sources}))
    return replace(item, materials=replace(item.materials, bodies={"body": prior}))


@pytest.mark.parametrize("make", [machine, jar])
def test_no_default_of_a_scene_reaches_the_model(build, tmp_path, make):
    name = build(make()).item.name
    plain = including(tmp_path, [name])
    hostile = including(tmp_path, [name], HOSTILE_DEFAULTS)
    kinds = ("geom_", "jnt_", "dof_", "actuator_", "eq_", "tendon_", "pair_", "mesh_vert", "body_", "qpos")
    # The contact values of visual geoms have no effect.
    for key in (key for key in dir(plain) if key.startswith(kinds) and key != "body_margin"):
        rows = plain.geom_contype > 0 if key.startswith("geom_") else slice(None)
        assert np.array_equal(getattr(plain, key)[rows], getattr(hostile, key)[rows]), key
    assert np.array_equal(plain.geom_pos, hostile.geom_pos)


@pytest.mark.parametrize("unit", ["degree", "radian"])
@pytest.mark.filterwarnings("error")
def test_through_their_include_files_items_and_their_scene_leave_each_other_alone(build, tmp_path, unit):
    """The three have the same names, and one of them is in loose pieces."""
    base, arm, ball = box_body("base"), box_body("arm"), box_body("ball", at=(0, 0, 1))
    hinge = joint_between("hinge", "revolute", base, arm, limits=(-1.5, 1.5), drive=Drive(1.0, 0.05))
    mount = joint_between("mount", "fixed", None, base)
    build(item_of("held", [base, arm], Mechanism((mount, hinge))))
    build(item_of("free", [base, arm], Mechanism((hinge,))))
    build(item_of("loose", [base, arm, ball], Mechanism((hinge,))))
    own = '<worldbody><site name="own" euler="0 0 3"/></worldbody>'
    names = ["held", "free", "loose"]
    model = including(tmp_path, names, HOSTILE_DEFAULTS + own, f'<compiler angle="{unit}"/>', "mjcf/include")
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    data = mujoco.MjData(model)
    for name in names:
        data.joint(f"{name}/hinge").qpos = 0.5
    mujoco.mj_forward(model, data)
    for name in names:
        dof = model.joint(f"{name}/hinge").dofadr[0]
        assert (data.qfrc_actuator + data.qfrc_passive + data.qfrc_constraint)[dof] == pytest.approx(-0.5)
    assert model.opt.cone == mujoco.mjtCone.mjCONE_ELLIPTIC
    assert 2 * np.arccos(model.site("own").quat[0]) == pytest.approx(np.radians(3) if unit == "degree" else 3)


def test_a_model_starts_within_its_limits_and_its_coordinates_keep_their_meaning(build):
    base, arm, tip = box_body("base"), box_body("arm", at=(0.1, 0, 0)), box_body("tip", at=(0.2, 0, 0))
    drive = Drive(2.0, 0.1, target=0.8)
    joints = (
        joint_between("mount", "fixed", None, base),
        joint_between("elbow", "revolute", base, arm, (0.05, 0, 0), limits=(0.4, 1.5), drive=drive),
        joint_between("wrist", "revolute", arm, tip, (0.15, 0, 0), mimic=Mimic("elbow", -0.5)),
    )
    built = build(item_of("bent", [base, arm, tip], Mechanism(joints)))
    assert built.findings == ()
    model = built.model()
    data = mujoco.MjData(model)
    assert [*data.qpos, *model.joint("elbow").range] == pytest.approx([0.4, -0.2, 0.4, 1.5])
    mujoco.mj_step(model, data, nstep=1500)
    mujoco.mj_kinematics(model, data)
    assert data.qpos == pytest.approx([0.8, -0.4], abs=1e-3)
    expected = body_poses(built.item.scene, built.item.mechanism, dict(zip(("elbow", "wrist"), data.qpos, strict=True)))
    assert data.body("tip").xpos == pytest.approx(expected["tip"][:3, 3])


def test_items_whose_names_give_one_identifier_share_a_scene(build, tmp_path):
    names = ["bolt-m4", "bolt_m4", "杯子", "盘子"]
    items = [*map(block, names), *(item_of(name, [box_body("base_link")]) for name in "ab")]
    assert [build(item).findings for item in items] == [()] * 6
    model = including(tmp_path, [*names, "a", "b"])
    assert model.nbody == 7
    assert model.body("bolt_m4").mass == 0.5


@pytest.mark.parametrize(("prior", "friction"), [(True, 2.0), (False, 0.3)])
def test_a_pad_keeps_its_torsion_and_yields_only_to_a_stated_friction(build, tmp_path, prior, friction):
    build(with_prior(block()) if prior else block())
    pad = '<worldbody><geom size=".01" pos="0 0 .029" friction="2" condim="4"/></worldbody>'
    model = including(tmp_path, ["block"], pad)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert (data.contact.dim[0], *data.contact.friction[0, 1:3]) == (4, friction, 0.005)


def test_the_default_model_needs_no_feature_of_mujoco_4(build):
    model = build(machine()).model()
    assert model.opt.enableflags == 0
    assert "fricmix" not in build(jar()).xml.read_text()


@pytest.mark.parametrize(("collide", "kind"), [(False, "CYLINDER"), (True, "MESH")])
def test_a_cylinder_that_can_touch_a_hull_is_a_hull_for_mjx(build, collide, kind):
    base = box_body("base")
    wheel = box_body("wheel", at=(0.2, 0, 0))
    axle = joint_between("axle", "revolute", base, wheel, collide_with_parent=collide)
    item = item_of("cart", [base, wheel], Mechanism((axle,)))
    tyre = Primitive("cylinder", (0.03, 0.01), frame(rotation_about((1, 2, 3), 0.5), (0.2, 0, 0)))
    built = build(replace(item, colliders=item.colliders | {"wheel": Collider((tyre,), "auto", 0.001)}))
    assert built.findings == ()
    assert mujoco.mjtGeom(built.model().geom("cart.wheel.cylinder_0").type[0]).name == f"mjGEOM_{kind}"


def test_copies_of_a_part_share_one_binary_file(build):
    ball = convex_mesh(Primitive("capsule", (0.01, 0.02), np.eye(4)), 48)
    moves = [np.eye(4), frame(rotation_about((1, 2, 3), 0.7), (0.1, 0, 0)), frame(np.diag([1.0, 1.0, 1.1]))]
    bodies = [Body(f"b{n}", (Part(f"p{n}", transform_mesh(move, ball)),)) for n, move in enumerate(moves)]
    built = build(item_of("servos", bodies))
    assert built.findings == ()
    files = sorted(path.name for path in (built.folder / "mjcf/meshes").iterdir())
    assert files == ["servos.b2.visual.0.stl", "servos.shared_0.0.stl"]
    model = built.model()
    assert model.geom("servos.b1.visual_0").pos == pytest.approx(transform_points(moves[1], (0, 0, 0)), abs=1e-4)


def test_loose_triangles_share_their_corners_in_the_usd(build):
    mesh = convex_mesh(Primitive("box", (0.05, 0.03, 0.02), np.eye(4)))
    built = build(item_of("soup", [Body("body", (Part("skin", loose_mesh(mesh.vertices[mesh.faces])),))]))
    assert built.findings == ()
    stage = built.stage()
    skin = stage.GetPrimAtPath("/soup/Bodies/soup/Visuals/skin")
    points, indices = (np.array(skin.GetAttribute(name).Get()) for name in ("points", "faceVertexIndices"))
    assert len(points) == 8
    assert points[indices] == pytest.approx(mesh.vertices[mesh.faces.ravel()])


def test_the_usd_states_mimics_and_efforts_as_newton_and_physx_need_them(build):
    base, *links = (box_body(name, at=(0.2 * n, 0, 0)) for n, name in enumerate("oabc"))
    values = [{"max_effort": 5.0}, {"mimic": Mimic("a", -2.0, 0.1)}, {"mimic": Mimic("b", 0.5, 0.2)}]
    joints = tuple(
        joint_between(link.name, "revolute", base, link, **more) for link, more in zip(links, values, strict=True)
    )
    built = build(item_of("gears", [base, *links], Mechanism(joints)))
    assert built.findings == ()
    stage = built.stage()
    leader, last = (stage.GetPrimAtPath(f"/gears/Joints/{name}") for name in "ac")
    assert last.GetRelationship("newton:mimicJoint").GetTargets() == [leader.GetPath()]
    line = [last.GetAttribute(f"newton:mimicCoef{n}").Get() for n in (0, 1)]
    assert line == pytest.approx([np.degrees(0.25), -1.0])
    assert leader.GetAttribute("drive:angular:physics:maxForce").Get() == 5
    assert 1e6 < leader.GetAttribute("physics:upperLimit").Get() < np.inf
