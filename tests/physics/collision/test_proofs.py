"""The proofs against samples and closed forms."""

import numpy as np
import pytest
from manifold3d import Manifold
from scipy.spatial import ConvexHull, KDTree

from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.geometry.meshes import concatenate
from afb_dag.model.arrays import Mesh
from afb_dag.model.shapes import Hull, Primitive
from afb_dag.physics.collision.measure import largest_errors
from afb_dag.physics.collision.proof.excess import StopRule
from afb_dag.physics.collision.proof.reference import build_reference
from afb_dag.physics.collision.search.reduced_hull import MAX_CORNERS, few_corner_hull
from tests.geometry.solids import scattered_triangles
from tests.physics.collision.bodies import block, box, cup, mesh_of, sampled_errors, window, without_faces


def test_a_hull_of_few_corners_finds_a_box_among_its_coplanar_points():
    points = mesh_of(block((0.8, 0.4, 0.002), (-0.4, -0.2, 0)).refine(7).rotate((10, 20, 30))).vertices
    hull = few_corner_hull(points, points[:0], 1e-3, 1e-4)
    assert len(hull.corners) == 8
    assert ConvexHull(hull.corners).volume == pytest.approx(0.8 * 0.4 * 0.002)


def test_a_hull_of_few_corners_keeps_its_pins_and_its_limit():
    points = mesh_of(Manifold.sphere(0.5, 48)).vertices
    hull = few_corner_hull(points, points[[5, 6]], 0.0, 1e-4)
    assert (len(hull.corners), len(hull.planes)) == (MAX_CORNERS, 64)
    assert all((hull.corners == pin).all(axis=1).any() for pin in points[[5, 6]])


def test_a_blocked_opening_is_as_deep_as_half_its_width():
    excess, missing = largest_errors(window(), [Hull(window().vertices)], 0.002)
    assert excess.found_m <= 0.05 <= excess.bound_m <= 0.051
    assert excess.at_m[:2] == pytest.approx((0.054, 0.054), abs=0.002)
    assert missing.bound_m < 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_all_that_is_too_deep_lies_within_the_doubt_of_a_fault(seed):
    random = np.random.default_rng(seed)
    plate = block((1, 1, 0.3))
    for centre in random.uniform(0.1, 0.9, (2, 2)):
        plate -= Manifold.sphere(random.uniform(0.045, 0.055), 16).translate((*centre, 0.3))
    reference = build_reference(mesh_of(plate))
    planes = np.column_stack([BOX_NORMALS, (0.5, 0.5, 0.15) * 2])
    proof = reference.deepest(planes, StopRule(0.041, 0.0, 0.04, 0.008), 0.5)
    points = random.uniform((-0.5, -0.5, 0.135), (0.5, 0.5, 0.15), (100_000, 3))
    deep = points[(reference.nearest(points)[0] > 0.041) & (reference.winding(points) < 0.5)]
    assert 0 < KDTree(proof.faults).query(deep)[0].max() <= proof.doubt < 0.2


def test_a_cavity_behind_a_narrow_neck_is_found_though_no_hull_face_meets_it():
    flask = block((1, 1, 1)) - block((0.6, 0.6, 0.6), (0.2, 0.2, 0.2)) - block((0.01, 0.01, 0.5), (0.5, 0.5, 0.6))
    excess, _ = largest_errors(mesh_of(flask), [box((0.5,) * 3, (0.5,) * 3)], 0.02)
    assert excess.found_m <= 0.3 + 1e-4 and 0.3 <= excess.bound_m <= 0.306


def test_a_sealed_void_may_be_filled():
    hollow = mesh_of(block((1, 1, 1)) - block((0.6, 0.6, 0.6), (0.2, 0.2, 0.2)))
    assert all(error.bound_m < 0.002 for error in largest_errors(hollow, [box((0.5,) * 3, (0.5,) * 3)], 0.02))


def test_an_inverted_part_that_stands_free_is_no_void():
    small = mesh_of(block((0.2, 0.2, 0.2), (2, 0, 0)))
    both = concatenate([mesh_of(block((1, 1, 1))), Mesh(small.vertices, small.faces[:, ::-1])])
    assert largest_errors(both, [box((0.5,) * 3, (0.5,) * 3)], 0.02)[1].found_m == pytest.approx(1.2, rel=0.02)


def test_an_inverted_pane_in_an_opening_is_no_void():
    tub = without_faces(mesh_of(block((1, 1, 1))), lambda centres: centres[:, 2] > 0.99)
    pane = mesh_of(block((0.9, 0.9, 0.02), (0.05, 0.05, 0.95)))
    both = concatenate([tub, Mesh(pane.vertices, pane.faces[:, ::-1])])
    assert len(build_reference(both).mesh.faces) == len(both.faces)


def test_a_needle_that_samples_would_miss_is_found():
    mesh = mesh_of(block((1, 1, 1)) + block((1e-4, 1e-4, 0.3), (0.5, 0.5, 0.9)))
    missing = largest_errors(mesh, [box((0.5,) * 3, (0.5,) * 3)], 0.02)[1]
    assert missing.found_m <= 0.2 + 1e-9 and 0.2 - 1e-9 <= missing.bound_m <= 0.204


def test_a_ball_around_a_cube_errs_by_the_closed_form():
    ball = Primitive("sphere", (np.sqrt(0.75),), box((1, 1, 1), (0.5, 0.5, 0.5)).body_from_shape)
    excess, _ = largest_errors(mesh_of(block((1, 1, 1))), [ball], 0.02)
    assert np.sqrt(0.75) - 0.5 <= excess.bound_m <= (np.sqrt(0.75) - 0.5) * 1.03


def test_a_hull_across_a_wide_mouth_takes_free_space():
    tub = without_faces(mesh_of(block((1, 1, 1))), lambda centres: centres[:, 2] > 0.99)
    assert largest_errors(tub, [box((0.5,) * 3, (0.5,) * 3)], 0.02)[0].bound_m >= 0.5


@pytest.mark.parametrize("seed", range(6))
def test_no_sample_exceeds_a_bound(seed):
    random = np.random.default_rng(seed)
    mesh = scattered_triangles(seed, 12) if seed % 2 else mesh_of(cup().scale((30, 30, 30)))
    shapes = [Hull(random.normal(size=3) + random.normal(scale=0.6, size=(12, 3))) for _ in range(3)]
    for sampled, bounded in zip(sampled_errors(mesh, shapes), largest_errors(mesh, shapes, 0.1), strict=True):
        assert 0.8 * bounded.found_m <= sampled <= bounded.bound_m + 1e-6
