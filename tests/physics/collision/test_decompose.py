"""The guarantees of `decompose` and of the method `auto`."""

import re

import mujoco
import numpy as np
import pytest
from manifold3d import CrossSection, Manifold
from scipy.spatial import ConvexHull

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.geometry.meshes import concatenate
from afb_dag.model.arrays import Mesh
from afb_dag.model.colliders import ColliderRequest, KeepClear, Region
from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.shapes import Hull, Primitive
from afb_dag.model.solids import Solid
from afb_dag.physics.collision.build import build_collider
from afb_dag.physics.collision.decompose import decompose
from afb_dag.physics.collision.engine_limits import hull_fault
from afb_dag.physics.collision.measure import largest_errors
from tests.physics.collision.bodies import (
    block,
    box,
    carcass,
    corners_of,
    covered,
    cup,
    mesh_of,
    sampled_errors,
    window,
    without_faces,
)


def ring():
    return mesh_of(Manifold.revolve(CrossSection.circle(0.2, 16).translate((1, 0)), 48))


def crossing():
    return concatenate([mesh_of(block((1, 0.2, 0.2))), mesh_of(block((0.2, 1, 0.3), (0.4, -0.4, -0.05)))])


def unwelded(mesh):
    return Mesh(mesh.vertices[mesh.faces].reshape(-1, 3), np.arange(3 * len(mesh.faces)).reshape(-1, 3))


MESHES = {
    "cup": lambda: mesh_of(cup()),
    "ring": ring,
    "torn": lambda: without_faces(ring(), lambda centres: np.arange(len(centres)) % 9 == 0),
    "egg": lambda: mesh_of(Manifold.sphere(1, 32).scale((1, 1, 1.3))),
    "crossing shells": crossing,
    "inside out": lambda: Mesh(window().vertices, window().faces[:, ::-1]),
    "unwelded": lambda: unwelded(window()),
    "open underneath": lambda: without_faces(mesh_of(block((1, 1, 1))), lambda centres: centres[:, 2] < 0.01),
    "curved sheet": lambda: without_faces(mesh_of(Manifold.sphere(1, 32)), lambda centres: centres[:, 2] < 0.4),
    "one triangle": lambda: Mesh(np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]]), np.array([[0, 1, 2]])),
    "a sliver": lambda: Mesh(np.array([[0.0, 0, 0], [1, 1, 1e-9], [2, 2, 0]]), np.array([[0, 1, 2]])),
    "far and small": lambda: mesh_of(cup().scale((0.1, 0.1, 0.1)).translate((5, -3, 2))),
}


def assert_sound(mesh, hulls, tolerance):
    assert max(sampled_errors(mesh, hulls)) <= tolerance
    assert max(error.bound_m for error in largest_errors(mesh, [Hull(hull) for hull in hulls], tolerance)) <= tolerance
    assert [hull_fault(hull) for hull in hulls] == [None] * len(hulls)
    spec = mujoco.MjSpec()
    for number, hull in enumerate(hulls):
        assert len(ConvexHull(hull).simplices) <= 64
        spec.add_mesh(name=str(number), uservert=hull.ravel())
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(number))
    spec.compile()


def auto(mesh, tolerance, solid=None, **demands):
    return build_collider(ColliderRequest(mesh, solid, tolerance, **demands)).shapes


@pytest.mark.parametrize("name", MESHES)
def test_any_kind_of_mesh_is_met_within_the_tolerance(name):
    mesh = MESHES[name]()
    tolerance = 0.02 * np.ptp(mesh.vertices, axis=0).max()
    assert_sound(mesh, decompose(mesh.vertices, mesh.faces, tolerance), tolerance)


@pytest.mark.parametrize("seed", range(6))
def test_random_solids_with_random_holes_are_met_within_the_tolerance(seed):
    random, solid = np.random.default_rng(seed), Manifold.cube((1, 1, 1), True)
    for _ in range(4):
        tool = Manifold.cylinder(1.5, *random.uniform(0.05, 0.35, 2), 14, True).rotate(random.uniform(0, 180, 3))
        tool = tool.translate(random.uniform(-0.4, 0.4, 3))
        solid = solid + tool if random.random() < 0.4 else solid - tool
    mesh = without_faces(mesh_of(solid), lambda centres: random.random(len(centres)) < 0.02 * (seed % 2))
    tolerance = random.uniform(0.04, 0.1)
    assert_sound(mesh, decompose(mesh.vertices, mesh.faces, tolerance), tolerance)


def test_the_same_mesh_gives_the_same_bytes_in_any_array_type():
    mesh = ring()
    first = decompose(mesh.vertices, mesh.faces, 0.05)
    second = decompose(mesh.vertices.tolist(), mesh.faces.astype(np.int32), 0.05)
    assert [hull.tobytes() for hull in first] == [hull.tobytes() for hull in second]


def test_a_ring_takes_hardly_more_hulls_than_its_sagitta_demands():
    fewest = np.pi / np.arccos(1 - 0.048 / 0.8)
    assert len(auto(ring(), 0.048)) <= fewest + 2


def test_a_thick_body_is_filled():
    mesh = mesh_of(block((1, 1, 1)) - block((0.5, 1, 0.5), (0.5, 0, 0.5)) + Manifold.sphere(0.3, 24))
    points = np.random.default_rng(0).uniform((0.05, 0.05, 0.05), (0.95, 0.95, 0.45), (2000, 3))
    assert covered(points, auto(mesh, 0.02)).all()


@pytest.mark.parametrize("tolerance", [0.012, 0.0003])
def test_panels_come_out_as_their_own_boxes(tolerance):
    shapes = auto(carcass(), tolerance)
    assert [shape.kind for shape in shapes] == ["box"] * 5
    assert [2 * min(shape.size_m) for shape in shapes] == pytest.approx([0.015] * 5, abs=1e-6)
    assert max(sampled_errors(carcass(), shapes)) < 1e-6


@pytest.mark.parametrize(
    ("kind", "size"), [("box", (0.1, 0.2, 0.3)), ("sphere", (0.2,)), ("cylinder", (0.1, 0.3)), ("capsule", (0.1, 0.3))]
)
def test_a_primitive_is_recognised_in_any_pose(kind, size):
    mesh = convex_mesh(Primitive(kind, size, frame(rotation_about((1, 2, 3), 0.7), (1, 2, 3))))
    (shape,) = auto(mesh, 0.012)
    assert shape.kind == kind
    assert sorted(shape.size_m) == pytest.approx(size, rel=0.005)


def test_a_hexagon_does_not_become_a_cylinder_that_would_roll():
    (shape,) = auto(mesh_of(Manifold.cylinder(1, 0.02, 0.02, 6)), 0.02)
    assert isinstance(shape, Hull) and len(shape.vertices) == 12


def test_the_face_that_it_stands_on_stays_flat_and_wide():
    rounded = Manifold.hull_points(mesh_of(Manifold.sphere(1, 64).trim_by_plane((0, 0, 1), -0.9)).vertices)
    mesh = mesh_of(rounded - Manifold.cylinder(2, 0.6, 0.6, 24))
    points = np.vstack(corners_of(auto(mesh, 0.08)))
    assert points[:, 2].min() == pytest.approx(-0.9, abs=1e-9)
    foot = ConvexHull(points[points[:, 2] < -0.9 + 1e-9, :2])
    assert -foot.equations[:, 2].max() > 0.65 * np.sqrt(1 - 0.9**2)


def test_a_region_is_tighter_and_costs_few_hulls():
    mesh, lip = mesh_of(cup()), Region("lip", box((0.01, 0.012, 0.012), (0.038, 0, 0.075)), 0.0003)
    coarse, local = auto(mesh, 0.003), auto(mesh, 0.003, regions=(lip,))

    def in_lip(points):
        return covered(points, [lip.shape])

    assert max(sampled_errors(mesh, local, in_lip)) <= 0.0003 < max(sampled_errors(mesh, coarse, in_lip))
    assert len(local) <= len(coarse) + 6


@pytest.mark.parametrize("radius", [0.0039, 0.006], ids=["in the bore", "overlapping the body"])
def test_a_bore_far_below_the_tolerance_is_kept_clear(radius):
    mesh = mesh_of(Manifold.cube((0.2, 0.2, 0.04), True) - Manifold.cylinder(0.1, 0.004, 0.004, 32, True))
    turns, heights = np.random.default_rng(0).uniform((0, -0.02), (7, 0.02), (3000, 2)).T
    pin = np.column_stack([0.0039 * np.cos(turns), 0.0039 * np.sin(turns), heights])
    assert covered(pin, auto(mesh, 0.005)).all()
    shapes = auto(mesh, 0.005, keep_clear=(KeepClear("bore", Primitive("cylinder", (radius, 0.05), frame())),))
    assert not covered(pin, shapes).any()
    assert len(shapes) <= 8 and max(sampled_errors(mesh, shapes)) <= 0.005


def test_a_cup_of_one_sheet_stays_hollow_where_its_solid_is_a_wall():
    sheet = without_faces(mesh_of(Manifold.cylinder(0.08, 0.04, 0.04, 40)), lambda centres: centres[:, 2] > 0.0799)
    wall = Manifold.cylinder(0.0805, 0.0405, 0.0405, 40).translate((0, 0, -0.0005))
    wall -= Manifold.cylinder(0.1, 0.0395, 0.0395, 40).translate((0, 0, 0.0005))
    shapes = auto(sheet, 0.002, Solid(mesh_of(wall)))
    hollow = np.random.default_rng(0).uniform((-0.02, -0.02, 0.006), (0.02, 0.02, 0.08), (500, 3))
    assert not covered(hollow, shapes).any()
    assert max(sampled_errors(sheet, shapes)) <= 0.002


def test_too_fine_a_tolerance_fails_and_names_one_that_works():
    mesh = ring()
    with pytest.raises(CheckError, match="limit of 12") as raised:
        decompose(mesh.vertices, mesh.faces, 1e-4, max_hulls=12)
    attainable = float(re.search(r"([\d.]+) is attainable", str(raised.value))[1])
    assert len(decompose(mesh.vertices, mesh.faces, attainable, max_hulls=12)) <= 12


def test_a_wish_is_given_up_where_a_requirement_fails():
    def lane(required):
        return (KeepClear("lane", box((0.04, 0.04, 0.1), (0.054, 0.054, 0)), required=required),)

    assert len(auto(window(), 0.06, keep_clear=lane(False), max_hulls=1)) == 1
    with pytest.raises(CheckError, match="hulls"):
        auto(window(), 0.06, keep_clear=lane(True), max_hulls=1)


@pytest.mark.parametrize(
    ("vertices", "faces", "tolerance", "cause"),
    [
        (np.eye(3), [[0, 1, 2]], 0.0, "positive"),
        (np.eye(3), [[0, 1, 2]], np.nan, "positive"),
        (np.eye(3), [], 0.1, "shape"),
        (np.eye(3), [[0, 1, 3]], 0.1, "from 0 to 2"),
        (np.eye(3) * [1, 1, np.nan], [[0, 1, 2]], 0.1, "finite"),
        (np.ones((3, 3)), [[0, 1, 2]], 0.1, "distinct"),
    ],
)
def test_bad_input_is_named(vertices, faces, tolerance, cause):
    with pytest.raises(InputError, match=cause):
        decompose(vertices, faces, tolerance)
