import numpy as np
import pytest
from manifold3d import Manifold

from afb_dag.geometry.manifolds import from_manifold
from afb_dag.geometry.meshes import triangle_areas
from afb_dag.geometry.spatial.clipping import clip_to_box, clip_triangles, triangles_within
from afb_dag.geometry.spatial.polytope import plane_heights
from afb_dag.geometry.spatial.tree import triangle_tree

TRIANGLE = np.array([[[0, 0, 0], [2, 0, 0], [0, 2, 0.0]]])


def area(triangles):
    return triangle_areas(triangles).sum()


def test_clipping_keeps_the_area_on_each_side():
    assert area(clip_triangles(TRIANGLE, [[1, 0, 0, 1]])) == pytest.approx(1.5)
    assert area(clip_triangles(TRIANGLE, [[-1, 0, 0, -1]])) == pytest.approx(0.5)


def test_a_triangle_that_only_touches_a_box_is_left_out():
    assert not len(clip_to_box(TRIANGLE, np.zeros(3), np.ones(3)))
    assert area(clip_to_box(TRIANGLE, np.array([0, 0, -1.0]), np.ones(3))) == pytest.approx(1)


def test_a_zone_of_a_ball_has_the_area_that_archimedes_found():
    ball = from_manifold(Manifold.sphere(1, 128))
    zone = triangles_within(
        triangle_tree(ball.vertices[ball.faces]), np.array([[0.6, 0, 0.8, 0.7], [-0.6, 0, -0.8, 0.2]])
    )
    assert area(zone) == pytest.approx(2 * np.pi * 0.9, rel=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_gives_what_clipping_every_triangle_gives(seed):
    rng = np.random.default_rng(seed)
    triangles = rng.normal(size=(3000, 1, 3)) + rng.normal(size=(3000, 3, 3))
    normals = rng.normal(size=(9, 3))
    planes = np.column_stack([normals / np.linalg.norm(normals, axis=1, keepdims=True), np.ones(9)])
    inside = triangles_within(triangle_tree(triangles), planes)
    assert plane_heights(planes, inside.reshape(-1, 3)).max() < 1e-12
    assert 100 < area(inside) == pytest.approx(area(clip_triangles(triangles, planes)))


def test_no_triangles_give_none():
    assert not len(clip_triangles(TRIANGLE[:0], [[1, 0, 0, 1]]))
    assert not len(triangles_within(triangle_tree(TRIANGLE[:0]), np.array([[1.0, 0, 0, 1]])))
