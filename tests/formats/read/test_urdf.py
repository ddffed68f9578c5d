import base64
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from afb_dag.model.errors import InputError
from afb_dag.model.joints import Mimic
from afb_dag.model.shapes import Hull
from afb_dag.physics.articulation.kinematics import body_poses
from tests.formats.read.model_files import (
    WEDGE_FACES,
    WEDGE_OBJ,
    WEDGE_POINTS,
    bodies,
    bounds,
    codes,
    in_library,
    joints,
    read,
    refusal,
    said,
    spaced,
    urdf,
    volume,
    write,
)

BOX = '<geometry><box size="0.1 0.2 0.3"/></geometry>'


def link(name, inside=f"<visual>{BOX}</visual>"):
    return f'<link name="{name}">{inside}</link>'


def joint(name, kind, parent, child, inside=""):
    return f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{inside}</joint>'


def pair(kind, inside=""):
    return link("a") + link("b") + joint("j", kind, "a", "b", inside)


def mesh(filename, extra="", tag="visual"):
    return f'<{tag}><geometry><mesh filename="{filename}" {extra}/></geometry></{tag}>'


@pytest.mark.parametrize("seed", range(4))
def test_kinematics_of_a_random_tree_agree_with_yourdfpy(tmp_path, seed):
    yourdfpy = pytest.importorskip("yourdfpy")
    rng = np.random.default_rng(seed)
    elements = [link("l0")]
    for index in range(1, 10):
        axis = Rotation.random(rng=rng).as_matrix()[0]
        inside = f'<origin xyz="{spaced(rng.normal(size=3))}" rpy="{spaced(rng.uniform(-3, 3, 3))}"/>'
        inside += f'<axis xyz="{spaced(axis)}"/><limit lower="-2" upper="2" effort="1" velocity="1"/>'
        inside += '<mimic joint="j1" multiplier="-0.5" offset="0.1"/>' * (index == 5)
        kind = ["fixed", "revolute", "prismatic", "continuous"][index % 4]
        elements += [link(f"l{index}"), joint(f"j{index}", kind, f"l{rng.integers(index)}", f"l{index}", inside)]
    path = urdf(tmp_path, "".join(rng.permutation(elements)))
    scene, peer = read(path), yourdfpy.URDF.load(str(path), load_meshes=False)
    q = {name: rng.uniform(-2, 2) for name in peer.actuated_joint_names}
    peer.update_cfg(q)
    for name, pose in body_poses(scene, scene.mechanism, q).items():
        assert_allclose(pose, peer.get_transform(name), atol=1e-12)
    order = [body.name for body in scene.bodies]
    assert all(order.index(each.parent) < order.index(each.child) for each in scene.mechanism.joints)


def test_a_joint_keeps_its_values_and_its_defects(tmp_path):
    inside = (
        '<axis xyz="0 0 2"/><limit lower="1" upper="-1" effort="5" velocity="0"/><dynamics damping="3" friction="4"/>'
    )
    hinge = joints(read(urdf(tmp_path, pair("revolute", inside + '<mimic joint="gone"/>'))))["j"]
    assert (hinge.limits, hinge.max_effort, hinge.max_velocity) == ((1, -1), 5, None)
    assert (hinge.damping, hinge.friction, hinge.mimic) == (3, 4, Mimic("gone"))
    assert_allclose(hinge.axis, [0, 0, 1])


def test_continuous_floating_and_planar_joints(tmp_path):
    assert joints(read(urdf(tmp_path, pair("continuous", '<limit lower="0" upper="1"/>'))))["j"].limits is None
    floating = read(urdf(tmp_path, pair("floating", '<origin xyz="1 2 3"/>')))
    assert not floating.mechanism.joints
    assert_allclose(bodies(floating)["b"].item_from_body[:3, 3], [1, 2, 3])
    planar = read(urdf(tmp_path, pair("planar", '<origin xyz="0 0 1"/><axis xyz="0 0 1"/>')))
    pose = body_poses(planar, planar.mechanism, {"j_x": 0.2, "j_y": 0.3, "j_turn": np.pi / 2})["b"]
    assert_allclose(pose[:3], [[0, -1, 0, 0.2], [1, 0, 0, 0.3], [0, 0, 1, 1]], atol=1e-12)
    assert "joint_split" in codes(planar)
    assert "joint_without_limit" in codes(read(urdf(tmp_path, pair("revolute"))))
    wheel = read(urdf(tmp_path, pair("revolute", '<limit effort="35" velocity="20"/>')))
    assert (wheel.mechanism.joints[0].limits, wheel.mechanism.joints[0].max_effort) == (None, 35)
    assert "joint_without_limit" in codes(wheel)


@pytest.mark.parametrize("world", ["", link("world", "")])
def test_the_link_called_world_is_the_world(tmp_path, world):
    scene = read(urdf(tmp_path, world + link("a") + joint("weld", "fixed", "world", "a")))
    assert list(bodies(scene)) == ["a"]
    assert joints(scene)["weld"].parent is None
    assert not scene.findings


def test_only_stated_inertials_are_kept_and_they_are_turned_into_the_link_frame(tmp_path):
    full = '<origin xyz="1 2 3" rpy="0 0 1.5707963267948966"/><mass value="2"/>'
    full += '<inertia ixx="1" iyy="2" izz="9" ixz="0.1"/>'
    stated = {"full": full, "mass": '<mass value="3"/>', "zero": '<mass value="0"/>'}
    found = bodies(
        read(urdf(tmp_path, link("none") + "".join(link(n, f"<inertial>{t}</inertial>") for n, t in stated.items())))
    )
    assert_allclose(found["full"].inertial.inertia_kg_m2, [[2, 0, 0], [0, 1, 0.1], [0, 0.1, 9]], atol=1e-12)
    assert_allclose(found["full"].inertial.centre_m, [1, 2, 3])
    assert found["mass"].inertial.mass_kg == 3 and not found["mass"].inertial.inertia_kg_m2.any()
    assert found["zero"].inertial is None and found["none"].inertial is None


@pytest.mark.parametrize(
    ("shape", "sides"),
    [
        ('<box size="1 2 3"/>', [1, 2, 3]),
        ('<sphere radius="1"/>', [2, 2, 2]),
        ('<cylinder radius="1" length="3"/>', [2, 2, 3]),
        ('<drake:capsule radius="1" length="3"/>', [2, 2, 5]),
        ('<drake:ellipsoid a="1" b="2" c="3"/>', [2, 4, 6]),
    ],
)
def test_a_link_with_only_a_collider_shows_it(tmp_path, shape, sides):
    scene = read(urdf(tmp_path, link("a", f"<collision><geometry>{shape}</geometry></collision>")))
    assert_allclose(np.ptp(bounds(scene), axis=0), sides)
    assert len(scene.bodies[0].colliders) == 1 and volume(scene) > 0


def test_a_mirrored_mesh_still_faces_outward(tmp_path):
    write(tmp_path / "wedge.obj", WEDGE_OBJ)
    scene = read(urdf(tmp_path, link("a", mesh("wedge.obj", 'scale="-2 1 1"'))))
    assert_allclose(bounds(scene), [[-0.2, 0, 0], [0, 0.2, 0.3]])
    assert volume(scene) == pytest.approx(0.002)


def test_each_object_of_a_collision_file_is_a_hull(tmp_path):
    second = "".join(f"v {x + 1} {y} {z}\n" for x, y, z in WEDGE_POINTS) + "".join(
        f"f {spaced(f)}\n" for f in WEDGE_FACES + 5
    )
    write(tmp_path / "pieces.obj", f"o first\n{WEDGE_OBJ}o second\n{second}")
    colliders = read(urdf(tmp_path, link("a", mesh("pieces.obj", tag="collision")))).bodies[0].colliders
    assert [(type(shape), len(shape.vertices)) for shape in colliders] == [(Hull, 4), (Hull, 4)]


@pytest.mark.parametrize(
    ("filename", "as_named"),
    [
        ("package://arm/meshes/wedge.obj", True),
        ("$(find arm)/meshes/wedge.obj", True),
        ("..\\Meshes\\WEDGE.obj", True),
        ("package://renamed_description/meshes/wedge.obj", False),
        ("file:///home/someone/ws/src/arm/meshes/wedge.obj", False),
    ],
)
def test_mesh_names_as_people_write_them(tmp_path, filename, as_named):
    write(tmp_path / "arm/meshes/wedge.obj", WEDGE_OBJ)
    scene = read(urdf(tmp_path / "arm/urdf", link("a", mesh(filename))))
    assert volume(scene) == pytest.approx(0.001)
    assert ("mesh_found_elsewhere" in codes(scene)) != as_named


def test_a_mesh_outside_the_library_is_refused(tmp_path):
    write(tmp_path / "arm/wedge.obj", WEDGE_OBJ)
    path = urdf(tmp_path / "library", link("a", mesh("package://arm/wedge.obj")))
    assert refusal(path, in_library(path, path.parent)).code == "outside_library"


def write_gltf(path):
    data = WEDGE_POINTS[WEDGE_FACES].astype("<f4").tobytes()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [
            {"byteLength": len(data), "uri": f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"}
        ],
    }
    write(path, json.dumps(document))


TURNED_BOX = f'<collision><origin xyz="0.05 -0.15 0.1" rpy="1.5708 0 0"/>{BOX}</collision>'
PLAIN_BOX = f'<collision><origin xyz="0.05 0.1 0.15"/>{BOX}</collision>'


@pytest.mark.parametrize(
    ("beside", "turned"),
    [("", False), ("<drake:accepting_renderer/>", True), (TURNED_BOX, True), (PLAIN_BOX + "<drake:any/>", False)],
)
def test_gltf_is_turned_to_z_up_where_the_file_shows_that_it_should_be(tmp_path, beside, turned):
    write_gltf(tmp_path / "wedge.gltf")
    scene = read(urdf(tmp_path, link("a", mesh("wedge.gltf") + beside)))
    assert_allclose(np.ptp(bounds(scene), axis=0), [0.1, 0.3, 0.2] if turned else [0.1, 0.2, 0.3], atol=1e-7)
    assert "gltf_up_axis" in codes(scene)


def test_collada_gives_its_unit_and_not_its_up_axis(tmp_path):
    write(
        tmp_path / "wedge.dae",
        f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
        <asset><unit meter="0.01"/><up_axis>Y_UP</up_axis></asset>
        <library_geometries><geometry id="g"><mesh><source id="p">
        <float_array id="f" count="12">{spaced(WEDGE_POINTS * 100)}</float_array><technique_common>
        <accessor source="#f" count="4" stride="3"><param name="X" type="float"/><param name="Y" type="float"/>
        <param name="Z" type="float"/></accessor></technique_common></source>
        <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
        <triangles count="4"><input semantic="VERTEX" source="#v" offset="0"/><p>{spaced(WEDGE_FACES)}</p></triangles>
        </mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s">
        <node><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>""",
    )
    assert_allclose(bounds(read(urdf(tmp_path, link("a", mesh("wedge.dae")))))[1], [0.1, 0.2, 0.3], atol=1e-7)


def test_a_material_is_found_by_its_name_wherever_it_is_defined(tmp_path):
    named = f'<visual>{BOX}<material name="red"/></visual>'
    defining = f'<visual>{BOX}<material name="red"><color rgba="1 0.5 0 0.5"/></material></visual>'
    scene = read(urdf(tmp_path, link("a", named + defining)))
    (surface,) = scene.surfaces
    assert_allclose([*surface.base_colour, surface.opacity], [1, 0.214041, 0, 0.5], atol=1e-6)
    assert all((part.face_surfaces == 0).all() for part in scene.bodies[0].parts)


def test_extensions_are_read_or_reported(tmp_path):
    group = """<drake:collision_filter_group name="g"><drake:member link="a"/><drake:member link="b"/>
    <drake:ignored_collision_filter_group name="g"/></drake:collision_filter_group>"""
    scene = read(urdf(tmp_path, pair("fixed") + group + "<drake:ball_constraint/><gazebo><plugin/></gazebo>"))
    assert scene.mechanism.filtered_pairs == (("a", "b"),)
    assert codes(scene) == {"not_represented", "scene_left_out"} and "drake:ball_constraint" in said(scene)


def test_names_change_only_where_usd_would_refuse_them(tmp_path):
    scene = read(urdf(tmp_path, link("tip.1") + link("tip_1") + joint("0", "fixed", "tip.1", "tip_1")))
    assert (joints(scene)["_0"].parent, joints(scene)["_0"].child) == ("tip_1_2", "tip_1")
    assert "tip.1 to tip_1_2" in said(scene)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("before", "after"), [("", ""), ('<?xml version="0.0"?>', ""), ('\n<?xml version="1.0"?>', "<!-- a -- b -->")]
)
def test_xml_that_simulators_accept(tmp_path, encoding, before, after):
    (tmp_path / "a.urdf").write_text(f"{before}<robot>{link('a')}{after}</robot>", encoding=encoding)
    assert volume(read(tmp_path / "a.urdf")) == pytest.approx(0.006)


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('<xacro:include filename="arm.xacro"/>', "unexpanded_xacro", "xacro"),
        (pair("fixed", '<origin xyz="${width / 2} 0 0"/>'), "unexpanded_xacro", "width"),
        (pair("fixed", '<origin xyz="0,5 0 0"/>'), "invalid_urdf", "0,5 0 0"),
        (pair("hinge"), "invalid_urdf", "unknown type hinge"),
        (pair("revolute", '<axis xyz="0 0 0"/>'), "invalid_urdf", "axis"),
        (pair("fixed") + joint("k", "fixed", "b", "a"), "invalid_urdf", "cycle"),
        (pair("fixed") + joint("k", "fixed", "a", "b"), "invalid_urdf", "child of both"),
        (link("a") + joint("j", "fixed", "a", "b"), "invalid_urdf", "b, which is not defined"),
        (link("a") + link("a"), "invalid_urdf", "already a link"),
        (link("a", '<visual><geometry><box size="1 -1 1"/></geometry></visual>'), "invalid_shape", "not positive"),
        (link("a", mesh("package://arm/gone.stl")), "missing_file", "package://arm/gone.stl"),
        ("<link>", "unreadable_source", "line"),
    ],
)
def test_a_broken_file_gets_a_message_that_names_the_cause(tmp_path, text, code, words):
    finding = refusal(urdf(tmp_path, text))
    assert finding.code == code and words in finding.message and finding.remedy


def test_a_gear_ratio_that_is_no_number_matters_only_with_a_rotor(tmp_path):
    actuator = "<actuator name='m'><mechanicalReduction>reduction</mechanicalReduction>{}</actuator>"
    geared = pair("continuous") + f"<transmission name='t'><joint name='j'/>{actuator}</transmission>"
    assert read(urdf(tmp_path, geared.format(""))).mechanism.joints[0].armature == 0
    with pytest.raises(InputError, match="mechanicalReduction"):
        read(urdf(tmp_path, geared.format("<motorInertia>0.1</motorInertia>")))
