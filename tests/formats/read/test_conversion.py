from dataclasses import replace

import numpy as np
import pytest

from afb_dag.formats.conversion import convert, transform_part
from afb_dag.formats.sizes import size_findings
from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import frame, rotation_about, transform_points, unit
from afb_dag.geometry.meshes import area_vectors
from afb_dag.model.arrays import Mesh
from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.joints import Drive, Joint, Latch, Loop, Mechanism, Mimic, Tendon
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Body, Conversion, Part, Reading, Scene
from afb_dag.model.settings.source import SourceSettings
from afb_dag.model.shapes import Primitive
from tests.formats.read.samples import TETRA_FACES, TETRA_OBJ, TETRA_POINTS, bounds, read, refusal, triangles, volume

TETRA = Part("tetra", Mesh(TETRA_POINTS.astype(float), TETRA_FACES))


def converted(scene, metres=None, up_axis="Z", **settings):
    return convert(Reading(scene, metres, up_axis), SourceSettings(suffix=".obj", **settings))


@pytest.mark.parametrize(
    ("declared", "settings", "expected"),
    [
        (0.01, {"unit": "inches", "default_unit": "m"}, ("in", "item", 0.0254)),
        (float(np.float32(0.01)), {"default_unit": "m"}, ("cm", "file", 0.01)),
        (0.5, {}, ("0.5 m", "file", 0.5)),
        (None, {"default_unit": "ft"}, ("ft", "default", 0.3048)),
    ],
)
def test_the_item_wins_over_the_file_and_that_over_a_default(declared, settings, expected):
    scene = converted(Scene((Body("body", (TETRA,)),)), declared, default_up_axis="Y", **settings)
    assert (scene.conversion.stored_unit, scene.conversion.unit_from, bounds(scene)[1, 0]) == expected
    assert scene.conversion.stored_up_axis == "Z"


@pytest.mark.parametrize(("axis", "box"), [("Y", [[0, -3, 0], [1, 0, 2]]), ("X", [[-3, 0, 0], [0, 2, 1]])])
def test_the_up_axis_turns_into_z_without_a_mirror(tmp_path, axis, box):
    scene = read(tmp_path, "a.obj", TETRA_OBJ, up_axis=axis)
    assert bounds(scene).tolist() == box
    assert volume(scene) == pytest.approx(1)
    assert np.array_equal(scene.bodies[0].item_from_body, np.eye(4))


def test_nothing_is_guessed(tmp_path):
    finding = refusal(tmp_path, "a.obj", TETRA_OBJ, default_unit=None, up_axis=None)
    assert finding.code == "unit_unknown"
    assert all(
        size in finding.message for size in ("0.001 x 0.002 x 0.003 m", "0.0254 x 0.0508 x 0.0762 m", "1 x 2 x 3 m")
    )
    assert all(words in finding.remedy for words in ("unit: in", "up_axis: Z", "--unit in --up-axis Z"))
    finding = refusal(tmp_path, "a.obj", TETRA_OBJ, unit="cm", up_axis=None)
    assert "0.03 m tall with Z up, and 0.02 m tall with Y up" in finding.message
    assert "--unit" not in finding.remedy


@pytest.mark.parametrize(
    ("settings", "low"),
    [
        ({}, [0, -3, 0]),
        ({"origin": "centre"}, [-1, -1.5, -3]),
        ({"origin": "bottom"}, [-1, -1.5, 0]),
        ({"origin_m": (1, 0, 2)}, [-2, -3, -6]),
    ],
)
def test_scale_and_origin_apply_once_z_is_up(tmp_path, settings, low):
    scene = read(tmp_path, "a.obj", TETRA_OBJ, up_axis="Y", scale=(2, 1, 3), **settings)
    assert bounds(scene).tolist() == [low, np.add(low, [2, 3, 6]).tolist()]
    authored = triangles(read(tmp_path, "a.obj", TETRA_OBJ, up_axis="Y"))
    assert transform_points(scene.item_from_authored, authored) == pytest.approx(triangles(scene))


@pytest.mark.parametrize(("unit", "scale", "likely"), [("m", 100, "mm"), ("mm", 0.1, "m")])
def test_an_implausible_size_suggests_a_unit(tmp_path, unit, scale, likely):
    (finding,) = read(tmp_path, "a.obj", TETRA_OBJ, unit=unit, scale=scale).findings
    assert (finding.code, finding.severity) == ("implausible_size", "warning")
    assert f"The likely unit is {likely}." in finding.message


def test_a_distant_origin_is_reported(tmp_path):
    assert [each.code for each in read(tmp_path, "a.obj", TETRA_OBJ, origin_m=(5e3, 0, 0)).findings] == [
        "far_from_origin"
    ]


@pytest.mark.parametrize("seed", range(6))
def test_attributes_follow_their_corners_under_any_affine_map(seed):
    matrix = frame(np.random.default_rng(seed).normal(size=(3, 3)), (1, 2, 3))
    normals = np.repeat(area_vectors(TETRA.mesh)[:, None], 3, axis=1).astype(np.float32)
    moved = transform_part(matrix, replace(TETRA, normals=normals, uvs=TETRA_POINTS[TETRA_FACES][..., :2]))
    assert moved.normals[:, 0] == pytest.approx(np.array([unit(row) for row in area_vectors(moved.mesh)]), abs=1e-5)
    assert (moved.uvs == TETRA_POINTS[moved.mesh.faces][..., :2]).all()


def particles_inertial(points):
    spread = points - points.mean(axis=0)
    return Inertial(len(points), points.mean(axis=0), (spread**2).sum() * np.eye(3) - spread.T @ spread)


@pytest.mark.parametrize("scale", [2.0, (1.0, 2.0, 3.0)])
def test_bodies_joints_inertials_and_colliders_move_together(scale):
    pose, mount = frame(rotation_about([1, 2, 3], 1), (4, 5, 6)), frame(rotation_about([3, 1, 0], 2), (1, 0, 1))
    box = Primitive("box", (1.0, 2.0, 3.0), mount)
    slide = Joint("slide", "prismatic", "base", "drawer", pose @ mount, mount, unit([1, 1, 0]), limits=(0.0, 7.0))
    mechanism = Mechanism(
        (slide,),
        loops=(Loop("loop", ("base", "drawer"), pose[:3, 3]),),
        tendons=(Tendon("rope", (("slide", 1.0),)),),
        latches=(Latch("catch", "slide", 7.0),),
    )
    drawer = Body("drawer", (TETRA,), pose, (box,), particles_inertial(TETRA.mesh.vertices))
    stored = Scene((Body("base", (TETRA,)), drawer), mechanism=mechanism)
    scene = converted(stored, 0.01, "Y", scale=scale, origin="bottom")

    item_from_stored = scene.item_from_authored @ frame(rotation_about([1, 0, 0], np.pi / 2) / 100)
    (base, body), (joint,) = scene.bodies, scene.mechanism.joints
    assert triangles(scene) == pytest.approx(transform_points(item_from_stored, triangles(stored)))
    assert body.item_from_body[:3, :3].T @ body.item_from_body[:3, :3] == pytest.approx(np.eye(3))
    corners = transform_points(body.item_from_body, convex_points(body.colliders[0]))
    assert corners == pytest.approx(transform_points(item_from_stored @ pose, convex_points(box)))
    assert isinstance(body.colliders[0], Primitive) == (scale == 2.0)
    expected = particles_inertial(body.parts[0].mesh.vertices)
    assert body.inertial.inertia_kg_m2 == pytest.approx(expected.inertia_kg_m2)
    assert (body.inertial.mass_kg, *body.inertial.centre_m) == pytest.approx((4, *expected.centre_m))

    placed = base.item_from_body @ joint.parent_from_joint
    assert placed == pytest.approx(body.item_from_body @ joint.child_from_joint)
    fully_open = transform_points(item_from_stored @ pose @ mount, slide.axis * 7)
    assert transform_points(placed, joint.axis * joint.limits[1]) == pytest.approx(fully_open)
    assert scene.mechanism.loops[0].anchor_m == pytest.approx(body.item_from_body[:3, 3])
    assert scene.mechanism.latches[0].position == joint.limits[1]
    assert scene.mechanism.tendons[0].joints[0][1] * joint.limits[1] == pytest.approx(7)


def test_efforts_follow_the_unit_and_not_the_scale():
    values = {
        "limits": (0, 1),
        "friction": 1,
        "damping": 1,
        "max_effort": 1,
        "drive": Drive(1, 1, target=1, max_force=1),
    }
    frames = (np.eye(4), np.eye(4), np.array([0.0, 0.0, 1.0]))
    hinge = Joint("hinge", "revolute", None, "a", *frames, **values)
    slide = Joint("slide", "prismatic", "a", "b", *frames, **values, mimic=Mimic("hinge", 1))
    stored = Scene((Body("a", (TETRA,)), Body("b", (TETRA,))), mechanism=Mechanism((hinge, slide)))
    hinge, slide = converted(stored, 0.1, scale=3).mechanism.joints
    for joint, travel, effort, gain in ((hinge, 1, 0.01, 0.01), (slide, 0.3, 0.1, 1)):
        assert (joint.limits[1], joint.drive.target) == pytest.approx([travel] * 2)
        assert (joint.friction, joint.max_effort, joint.drive.max_force) == pytest.approx([effort] * 3)
        assert (joint.damping, joint.drive.stiffness, joint.drive.damping) == pytest.approx([gain] * 3)
    assert slide.mimic.multiplier == pytest.approx(0.3)


def shared_out(**body_parts):
    names = ("Case", "Door.001", "door handle", "door hinge")
    whole = Body("body", tuple(replace(TETRA, name=name) for name in names))
    scene = converted(Scene((whole,)), 1.0, body_parts=body_parts)
    return {body.name: [part.name for part in body.parts] for body in scene.bodies}


def test_the_most_exact_pattern_takes_a_part():
    assert shared_out(base=("*", "door_hinge"), door=("Door.001", "door *")) == {
        "base": ["Case", "door_hinge"],
        "door": ["Door_001", "door_handle"],
    }


@pytest.mark.parametrize(
    ("body_parts", "code", "said"),
    [
        ({"a": ("Case", "lid")}, "unknown_part", "Case, Door_001, door_handle, door_hinge"),
        ({"a": ("Case", "door*")}, "part_without_body", "no body: Door_001."),
        ({"a": ("*", "Case"), "b": ("Case",)}, "part_in_two_bodies", "both a and b"),
        ({"a": ("*",), "b": ("*oor*", "Case")}, "body_without_parts", "body a"),
    ],
)
def test_a_wrong_partition_names_the_parts(body_parts, code, said):
    with pytest.raises(InputError) as caught:
        shared_out(**body_parts)
    assert caught.value.finding.code == code
    assert said in str(caught.value)


def test_an_articulated_source_is_not_partitioned():
    with pytest.raises(InputError, match="already has bodies"):
        converted(Scene((Body("a", (TETRA,)), Body("b", ()))), 1.0, body_parts={"a": ("*",)})


@pytest.mark.parametrize(("size_m", "distance_m"), [((0.1, 0.1, 0.1), 3e6), ((0.1, 0.1, 0.002), 2e3)])
def test_an_item_that_single_precision_would_flatten_fails(size_m, distance_m):
    conversion = Conversion("m", 1.0, "item", "Z", "item", (1.0, 1.0, 1.0))
    with pytest.raises(CheckError, match="origin: bottom"):
        size_findings(np.array([(0, 0, 0), size_m]) + distance_m, conversion)
