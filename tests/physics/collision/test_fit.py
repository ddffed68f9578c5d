"""The fit of hulls to the surface, and the passes over clouds and folds that the search rests on."""

import numpy as np
import pytest
from manifold3d import Manifold
from scipy.spatial import ConvexHull

from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.meshes import area_vectors, sample_surface
from afb_dag.geometry.spatial.polytope import first_touches, pack, plane_heights, polytope_of
from afb_dag.geometry.triangles import normalised
from afb_dag.model.arrays import Mesh
from afb_dag.model.errors import CheckError
from afb_dag.physics.collision import decompose as decomposing
from afb_dag.physics.collision.decompose import decompose
from afb_dag.physics.collision.fit.approaches import LENGTH, find_approaches
from afb_dag.physics.collision.folds import deep_folds
from afb_dag.physics.collision.proof.reference import build_reference
from afb_dag.physics.collision.search.clouds import cloud
from afb_dag.physics.collision.search.growth import heights
from afb_dag.physics.collision.search.reduced_hull import NO_POINTS, exact_hull
from tests.physics.collision.bodies import block, mesh_of, without_faces


def contact_errors(mesh, hulls, reach, where=lambda points: slice(None)):
    points, faces = sample_surface(mesh, 4000)
    steps = (reach * normalised(area_vectors(mesh))[faces])[where(points)]
    packed = pack([polytope_of(hull_mesh(hull)) for hull in hulls])
    return reach * (1 - 2 * first_touches(packed, points[where(points)] + steps, -2 * steps, False).clip(max=1))


def rms(values):
    return np.sqrt(np.mean(values**2))


def test_a_fitted_ball_is_truer_than_any_hull_with_its_corners_on_the_surface():
    ball = mesh_of(Manifold.sphere(1, 64))
    (hull,) = decompose(ball.vertices, ball.faces, 0.3)
    # Equal triangles are the best inscribed ones. Such a face lies a^2 / 8 under a unit sphere on average.
    side_squared = 4 * np.pi / 64 / (np.sqrt(3) / 4)
    assert rms(contact_errors(ball, [hull], 0.4)) < 0.8 * side_squared / 8
    assert hull[:, 2].min() == pytest.approx(-1, abs=1e-9)


def test_the_sectors_of_a_tube_stand_out_of_its_bore_less_than_their_chords():
    tube = mesh_of(Manifold.cylinder(1, 1, 1, 96) - Manifold.cylinder(1, 0.85, 0.85, 96))
    hulls = decompose(tube.vertices, tube.faces, 0.06)
    errors = contact_errors(tube, hulls, 0.1, lambda points: np.hypot(*points.T[:2]) < 0.851)
    sagitta = 0.85 * (1 - np.cos(np.pi / len(hulls)))
    assert rms(errors) < 0.7 * sagitta * np.sqrt(8 / 15)
    assert errors.min() > -0.06


@pytest.mark.parametrize("tolerance", [0.008, 0.05, 0.2])
def test_the_hull_of_a_flat_sheet_keeps_a_thickness(tolerance):
    sheet = without_faces(mesh_of(Manifold.cylinder(1, 0.5, 0.5, 5)), lambda centres: centres[:, 2] > 0)
    (hull,) = decompose(sheet.vertices, sheet.faces, tolerance)
    assert np.ptp(hull[:, 2]) > tolerance / 200


def test_a_sheet_is_approached_from_both_sides_and_a_crevice_from_neither():
    sheet = build_reference(without_faces(mesh_of(block((1, 1, 1))), lambda centres: centres[:, 2] > 0))
    assert find_approaches(sheet, 200, NO_POINTS)[5].mean() == 0
    slotted = build_reference(mesh_of(block((1, 1, 1)) - block((0.02, 1, 0.9), (0.49, 0, 0.1))))
    approaches = find_approaches(slotted, 2000, NO_POINTS)
    starts = approaches[:3] + LENGTH * approaches[3:]
    assert np.abs(starts).max(axis=0) == pytest.approx(0.5 + LENGTH)
    assert len(starts.T) == pytest.approx(2000 * 6 / 7.8, rel=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_the_exact_hull_is_qhulls(seed):
    points = np.random.default_rng(seed).uniform(-0.5, 0.5, (34, 3))
    assert {tuple(one) for one in exact_hull(points).corners} == {
        tuple(points[at]) for at in ConvexHull(points).vertices
    }


@pytest.mark.parametrize("seed", range(5))
def test_heights_are_exact_up_to_their_limit_and_above_it_beyond(seed):
    random = np.random.default_rng(seed)
    points = np.sort(random.uniform(-1, 1, (5000, 3)), axis=0) + random.normal(0, 0.05, (5000, 3))
    planes = np.column_stack([normalised(random.normal(size=(9, 3))), random.uniform(0.1, 0.5, 9)])
    true = plane_heights(planes, points) - 0.01
    found = heights(cloud(points, 1.0, 0.01), planes, 0.05)
    assert found[true < 0.05] == pytest.approx(true[true < 0.05], abs=1e-6)
    assert found[true > 0.0501].min() > 0.05


def test_folds_are_counted_by_their_depth_and_once_along_a_straight_crease():
    bored = mesh_of(Manifold.cube((1, 1, 1), True) - Manifold.cylinder(2, 0.3, 0.3, 20, True))
    rise = 0.6 * np.sin(np.pi / 20) * np.sin(2 * np.pi / 20)
    for mesh in (bored, Mesh(bored.vertices, bored.faces[:, ::-1])):
        assert [deep_folds(build_reference(mesh), share * rise / 2) for share in (0.99, 1.01)] == [20, 0]
    stepped = mesh_of((block((1, 1, 1)) - block((0.5, 1, 0.5))).refine(12))
    assert deep_folds(build_reference(stepped), 1e-4) == 1


def test_a_rough_scan_is_refused_a_tolerance_under_its_noise_without_a_search_at_it(monkeypatch):
    ball = mesh_of(Manifold.sphere(1, 128))
    rough = ball.vertices * np.random.default_rng(0).uniform(0.998, 1.002, (len(ball.vertices), 1))
    tried = []
    attempt = decomposing._attempt
    monkeypatch.setattr(
        decomposing, "_attempt", lambda request, *rest: tried.append(request.tolerance_m) or attempt(request, *rest)
    )
    with pytest.raises(CheckError, match="is attainable"):
        decompose(rough, ball.faces, 5e-5)
    assert min(tried) > 0.01
