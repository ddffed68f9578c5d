import igl
import numpy as np
import pytest
from manifold3d import Manifold
from numba import njit

from afb_dag.geometry.manifolds import from_manifold
from afb_dag.geometry.spatial.winding import winding
from afb_dag.physics.collision.proof.reference import build_reference
from tests.geometry.solids import scattered_triangles, without
from tests.physics.collision.bodies import block, cup, mesh_of, without_faces


@njit
def spread_at(tree, boundary, centre, radius):
    return winding(tree, boundary, centre, radius)[1]


def pinholed():
    ball = from_manifold(Manifold.sphere(1, 96))
    return without(ball, np.arange(0, len(ball.faces), 20))


@pytest.mark.parametrize(
    ("mesh", "error"),
    [(mesh_of(cup()), 1e-9), (scattered_triangles(0), 1e-5), (pinholed(), 0.005)],
    ids=["closed", "soup", "sieve"],
)
def test_winding_numbers_match_libigl(mesh, error):
    reference = build_reference(mesh)
    points = np.random.default_rng(0).uniform(-0.6, 0.6, (400, 3))
    exact = igl.winding_number(reference.mesh.vertices, reference.mesh.faces, points)
    assert reference.winding(points) == pytest.approx(np.abs(exact), abs=error)


@pytest.mark.parametrize(
    "mesh", [scattered_triangles(2, 6), without_faces(mesh_of(cup()), lambda centres: centres[:, 0] > 0.02)]
)
def test_the_winding_number_stays_within_its_bound_off_the_surface(mesh):
    reference, random = build_reference(mesh), np.random.default_rng(0)
    centres, steps = random.uniform(-0.5, 0.5, (2000, 3)), random.normal(size=(2000, 3))
    radii = reference.nearest(centres)[0] * random.uniform(0.01, 0.9, 2000)
    moved = centres + steps * (radii / np.linalg.norm(steps, axis=1))[:, None]
    bounds = [spread_at(reference.tree, reference.boundary, tuple(c), r) for c, r in zip(centres, radii, strict=True)]
    shares = np.abs(reference.winding(moved) - reference.winding(centres)) / bounds
    assert 0.8 < shares.max() <= 1


def test_a_ray_through_an_edge_or_a_corner_counts_once():
    reference = build_reference(mesh_of(block((1, 1, 1)).refine(4)))
    on_grid = np.stack(np.meshgrid(*[[-0.25, 0.0, 0.25]] * 3), axis=-1).reshape(-1, 3)
    assert (reference.winding(on_grid) == 1).all()
