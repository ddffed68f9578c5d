import numpy as np
import pytest

from afb_dag.checks.inspection.judge import check
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.joints import Mimic
from afb_dag.model.settings.materials import ContactSettings
from afb_dag.model.settings.source import SourceSettings
from afb_dag.physics.materials.contact import state_contact
from afb_dag.physics.materials.library import find_material
from afb_dag.stages.source_geometry import source_geometry
from tests.formats.read.model_files import WEDGE_OBJ, bounds, codes, read
from tests.libraries import items_of, write

CUBE = "<visual name='v'><geometry><box><size>0.1 0.1 0.1</size></box></geometry></visual>"


def sdf(body, version="1.9"):
    return f'<sdf version="{version}"><model name="m">{body}</model></sdf>'


def scene_of(folder, body, version="1.9"):
    return read(write(folder, {"m.sdf": sdf(body, version)}) / "m.sdf")


def hinged(axis, more=""):
    return (
        f"<link name='base'>{CUBE}</link><link name='door'><pose>1 0 0 0 0 1.5707963267948966</pose>{CUBE}</link>"
        f"<joint name='j' type='revolute'><pose>0.5 0 0 0 0 0</pose><parent>base</parent><child>door</child>"
        f"<axis>{axis}</axis></joint>{more}"
    )


@pytest.mark.parametrize(
    ("version", "axis", "in_item"),
    [
        ("1.4", "<xyz>1 0 0</xyz>", [1, 0, 0]),
        ("1.6", "<xyz>1 0 0</xyz>", [0, 1, 0]),
        ("1.10", "<xyz>1 0 0</xyz>", [0, 1, 0]),
        ("1.6", "<xyz>1 0 0</xyz><use_parent_model_frame>1</use_parent_model_frame>", [1, 0, 0]),
        ("1.9", "<xyz expressed_in='base'>2 0 0</xyz>", [1, 0, 0]),
    ],
)
def test_a_joint_s_axis_and_anchor_in_each_version(tmp_path, version, axis, in_item):
    scene = scene_of(tmp_path, hinged(axis), version)
    (joint,) = scene.mechanism.joints
    item_from_joint = scene.bodies[1].item_from_body @ joint.child_from_joint
    assert item_from_joint == pytest.approx(joint.parent_from_joint)
    assert item_from_joint[:3, 3] == pytest.approx([1, 0.5, 0])
    assert item_from_joint[:3, :3] @ joint.axis == pytest.approx(in_item)


def test_limits_and_dynamics(tmp_path):
    axis = (
        "<limit><lower>-1</lower><upper>2</upper><effort>-1</effort><velocity>3</velocity></limit>"
        "<dynamics><friction>0.2</friction><damping>0.1</damping><spring_stiffness>5</spring_stiffness></dynamics>"
    )
    (joint,) = scene_of(tmp_path, hinged(axis)).mechanism.joints
    assert (joint.limits, joint.max_effort, joint.max_velocity) == ((-1, 2), None, 3)
    assert (joint.friction, joint.damping, joint.drive.stiffness) == (0.2, 0.1, 5)
    unlimited = "<limit><lower>-1e16</lower><upper>1e16</upper></limit>"
    assert scene_of(tmp_path, hinged(unlimited)).mechanism.joints[0].limits is None


def test_frames_degrees_quaternions_and_inertials(tmp_path):
    (body,) = scene_of(
        tmp_path,
        "<pose>9 9 9 0 0 0</pose><frame name='f'><pose degrees='true'>1 0 0 0 0 90</pose></frame>"
        "<frame name='g' attached_to='f'><pose>1 0 0 0 0 0</pose></frame>"
        f"<link name='l'><pose relative_to='g' rotation_format='quat_xyzw'>0 0 1 0 0 0 1</pose>{CUBE}<inertial>"
        "<pose degrees='true'>0.01 0 0 0 0 90</pose><mass>2</mass>"
        "<inertia><ixx>1</ixx><iyy>2</iyy><izz>3</izz></inertia></inertial></link>",
    ).bodies
    assert pytest.approx(np.array([[0, 1, 0], [1, 1, 1]])) == body.item_from_body[:3, [0, 3]].T
    assert (body.inertial.mass_kg, body.inertial.centre_m) == (2, pytest.approx([0.01, 0, 0]))
    assert body.inertial.inertia_kg_m2 == pytest.approx(np.diag([2, 1, 3]))


def test_an_included_model_and_its_mesh_are_placed_and_joined(tmp_path):
    mesh = "<visual name='v'><geometry><mesh><uri>meshes/w.obj</uri></mesh></geometry></visual>"
    include = "<include><uri>model://tool</uri><name>t</name><pose>0 0 1 0 0 0</pose></include>"
    weld = "<joint name='w' type='fixed'><parent>base</parent><child>t::tip</child></joint>"
    config = "<model><sdf version='1.10'>new.sdf</sdf><sdf version='1.4'>old.sdf</sdf></model>"
    tool = {"model.config": config, "new.sdf": sdf(f"<link name='tip'>{mesh}</link>"), "old.sdf": sdf("")}
    tool |= {"meshes/w.obj": WEDGE_OBJ, "meshes/spare.obj": WEDGE_OBJ}
    write(tmp_path, {f"tool/{name}": text for name, text in tool.items()})
    scene = scene_of(tmp_path, f"<static>true</static><link name='base'>{CUBE}</link>{include}{weld}")
    assert bounds(scene)[1] == pytest.approx([0.1, 0.2, 1.3])
    assert [(joint.parent, joint.kind) for joint in scene.mechanism.joints] == [(None, "fixed"), ("base", "fixed")]
    assert [item.source for item in items_of(tmp_path).values()] == ["m.sdf", "tool/new.sdf"]


def test_a_second_parent_closes_a_loop(tmp_path):
    closing = "<joint name='k' type='ball'><parent>door</parent><child>base</child></joint>"
    mechanism = scene_of(tmp_path, hinged("", closing)).mechanism
    assert (len(mechanism.joints), mechanism.loops[0].bodies) == (1, ("door", "base"))


def test_surface_friction_becomes_the_contact_value_unless_one_is_stated(tmp_path):
    surface = "<surface><friction><ode><mu>1.2</mu><mu2>1.2</mu2></ode></friction><bounce/></surface>"
    collision = f"<collision name='c'><geometry><sphere><radius>0.1</radius></sphere></geometry>{surface}</collision>"
    scene = scene_of(tmp_path, f"<link name='l'><gravity>1</gravity>{collision}</link>")
    assert "<bounce>" in scene.findings[0].message
    assert codes(scene) == {"not_represented"}
    for settings, friction in ((ContactSettings(), 1.2), (ContactSettings(dynamic_friction=0.3), 0.3)):
        contact = state_contact("l", find_material(None, {}), settings, "", Files(tmp_path), scene.bodies[0].friction)
        assert contact.dynamic_friction == friction


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("<link name='a'><pose relative_to='a'/></link>", "relative to itself"),
        ("<link name='a'><pose relative_to='b'/></link>", "no link, joint, frame or model b"),
        ("<link name='a'><pose>0,1 0 0 0 0 0</pose></link>", "Line 1 of the SDFormat file: <pose> must hold 6"),
        ("<include><uri>m.sdf</uri></include>", "contains itself"),
        ("", "no <link>"),
    ],
)
def test_a_faulty_model_is_refused(tmp_path, body, said):
    with pytest.raises(InputError, match=said):
        scene_of(tmp_path, body)


TOOL = sdf(f"<link name='tip'><pose>0 0 1 0 0 0</pose>{CUBE}</link><frame name='flange'>{{}}</frame>")


def pose_of(scene, name):
    return next(body.item_from_body for body in scene.bodies if body.name == name)


def test_a_placement_frame_is_what_the_pose_places(tmp_path):
    write(tmp_path, {"tool.sdf": TOOL.format("<pose relative_to='tip' degrees='true'>1 0 0 0 0 90</pose>")})
    include = "<include><uri>tool.sdf</uri><placement_frame>flange</placement_frame><pose>0 0 5 0 0 0</pose></include>"
    tip = pose_of(scene_of(tmp_path, f"<link name='base'>{CUBE}</link>{include}"), "m__tip")
    assert pytest.approx(np.array([[0, -1, 0], [0, 1, 5]])) == tip[:3, [0, 3]].T


def test_a_merged_model_keeps_its_names_and_its_pose(tmp_path):
    write(tmp_path, {"tool.sdf": TOOL.format("")})
    include = "<include merge='true'><uri>tool.sdf</uri><pose>2 0 0 0 0 0</pose></include>"
    weld = "<joint name='w' type='fixed'><parent>base</parent><child>flange</child></joint>"
    scene = scene_of(tmp_path, f"<link name='base'>{CUBE}</link>{include}{weld}")
    assert pose_of(scene, "tip")[:3, 3] == pytest.approx([2, 0, 1])
    assert [(joint.parent, joint.child) for joint in scene.mechanism.joints] == [("base", "tip")]


def test_an_include_can_set_a_static_model_free(tmp_path):
    write(tmp_path, {"tool.sdf": TOOL.format("").replace("<link", "<static>1</static><link")})
    for override, welds in (("", 1), ("<static>false</static>", 0)):
        assert len(scene_of(tmp_path, f"<include><uri>tool.sdf</uri>{override}</include>").mechanism.joints) == welds


def test_before_version_7_a_pose_names_its_base_as_frame(tmp_path):
    links = f"<link name='a'><pose>1 0 0 0 0 0</pose>{CUBE}</link><link name='b'><pose frame='a'/>{CUBE}</link>"
    assert pose_of(scene_of(tmp_path, links, "1.6"), "b")[:3, 3] == pytest.approx([1, 0, 0])


def test_a_world_of_one_model_is_an_item_and_one_of_two_is_not(tmp_path):
    model = f"<model name='m'><link name='l'>{CUBE}</link></model>"
    write(tmp_path, {f"of_{n}.sdf": f"<sdf version='1.6'><world name='w'>{model * n}</world></sdf>" for n in (1, 2)})
    assert list(items_of(tmp_path)) == ["of_1"]
    assert bounds(read(tmp_path / "of_1.sdf"))[1] == pytest.approx([0.05] * 3)


@pytest.mark.parametrize(("axis2", "reference", "multiplier"), [(1, "base", -5), (-1, "base", 5), (1, "b", None)])
def test_a_gearbox_makes_one_hinge_follow_another(tmp_path, axis2, reference, multiplier):
    links = "".join(f"<link name='{name}'>{CUBE}</link>" for name in ("base", "a", "b"))
    hinge = "<joint name='to_{0}' type='revolute'><parent>base</parent><child>{0}</child></joint>"
    gearbox = (
        "<joint name='g' type='gearbox'><parent>a</parent><child>b</child><gearbox_ratio>5</gearbox_ratio>"
        f"<gearbox_reference_body>{reference}</gearbox_reference_body><axis2><xyz>0 0 {axis2}</xyz></axis2></joint>"
    )
    scene = scene_of(tmp_path, links + gearbox + hinge.format("a") + hinge.format("b"))
    assert scene.mechanism.joints[1].mimic == (multiplier and Mimic("to_a", multiplier))
    assert codes(scene) == (set() if multiplier else {"not_represented"})


@pytest.mark.parametrize(("stated", "mass_kg"), [("<density>500</density>", 4.5), ("<mass>9</mass>", 9), ("", None)])
def test_an_auto_inertial_is_that_of_the_collision_shapes(tmp_path, stated, mass_kg):
    box = "<collision name='{0}'><pose>{0} 0 0 0 0 0</pose><geometry><box><size>{1} {1} {1}</size></box></geometry>"
    shapes = f"{box.format(0, 0.2)}</collision>{box.format(0.9, 0.1)}</collision>"
    inertial = f"<inertial auto='true'>{stated}<inertia><ixx>7</ixx></inertia></inertial>"
    found = scene_of(tmp_path, f"<link name='l'>{inertial}{shapes}</link>", "1.11").bodies[0].inertial
    assert (found and found.mass_kg) == pytest.approx(mass_kg)
    if found:
        assert found.centre_m == pytest.approx([0.1, 0, 0])
        assert found.inertia_kg_m2[0, 0] == pytest.approx(mass_kg * (8 * 0.2**2 + 0.1**2) / 9 / 6)


def test_a_cone_its_ambient_colour_and_a_scripted_look(tmp_path):
    cone = "<visual name='{}'><geometry><cone><radius>0.1</radius><length>0.4</length></cone></geometry>{}</visual>"
    tinted = cone.format("a", "<transparency>0.25</transparency><material><ambient>1 0 0</ambient></material>")
    scripted = cone.format("b", "<material><script><name>Gazebo/Wood</name></script></material>")
    scene = scene_of(tmp_path, f"<link name='l'>{tinted}{scripted}</link>")
    points = scene.bodies[0].parts[0].mesh.vertices
    assert points[points[:, 2] > -0.2] == pytest.approx(np.array([[0, 0, 0.2]]))
    assert [(surface.base_colour, surface.opacity) for surface in scene.surfaces] == [((1, 0, 0), 0.75)]
    assert "Gazebo/Wood" in scene.findings[0].message


@pytest.mark.parametrize(("height", "said"), [(0, set()), (0.02, {"not_represented"})])
def test_a_centre_of_mass_that_is_not_kept_is_named(tmp_path, height, said):
    inertial = f"<inertial><pose>0 0 {height} 0 0 0</pose><mass>2</mass></inertial>"
    assert codes(scene_of(tmp_path, f"<link name='l'>{inertial}{CUBE}</link>")) == said


def test_a_link_called_world_is_the_world(tmp_path):
    weld = "<joint name='w' type='fixed'><parent>world</parent><child>base</child></joint><link name='world'/>"
    scene = scene_of(tmp_path, hinged("", weld), "1.6")
    assert [body.name for body in scene.bodies] == ["base", "door"]
    assert [joint.parent for joint in scene.mechanism.joints] == [None, "base"]


def test_a_typed_size_is_not_taken_for_a_normalised_one(tmp_path):
    table = sdf(f"<link name='l'>{CUBE.replace('0.1 0.1 0.1', '2 2 0.1')}</link>")
    path = write(tmp_path, {"m.sdf": table}) / "m.sdf"
    assert not source_geometry(Files.around(path), source=SourceSettings(suffix=".sdf")).findings


def test_afb_check_judges_a_model(tmp_path):
    moments = "<inertia><ixx>0.001</ixx><iyy>0.001</iyy><izz>0.009</izz></inertia>"
    model = sdf(f"<link name='l'><inertial><mass>1</mass>{moments}</inertial>{CUBE}</link>")
    report = check(write(tmp_path, {"m.sdf": model}) / "m.sdf")
    assert (report.format, report.checks[1].name, report.checks[1].status) == ("SDFormat", "mass", "failed")
