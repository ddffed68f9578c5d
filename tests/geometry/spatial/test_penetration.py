import numpy as np
import pytest
from scipy.spatial import ConvexHull

from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.geometry.spatial.penetration import crossings
from afb_dag.geometry.spatial.tree import triangle_tree

TRIANGLE = np.array([[[0, 0, 0], [2, 0, 0], [0, 2, 0.0]]])


@pytest.mark.parametrize("seed", range(4))
def test_the_deepest_crossing_matches_minkowski_differences_at_dense_times(seed):
    rng = np.random.default_rng(seed)
    still, moving, shift = rng.normal(size=(3, 3, 3)), rng.normal(size=(2, 3, 3)), rng.normal(size=3)

    def depth(a, b):
        return -ConvexHull((a[:, None] - b).reshape(-1, 3)).equations[:, 3].max()

    expected = max(depth(a, b + t * shift) for t in np.linspace(-1, 1, 81) for a in still for b in moving)
    rows = crossings(triangle_tree(still), triangle_tree(moving), frame(position=-shift), frame(position=shift), 1e-4)
    assert expected / 1.03 <= rows[-1, 0] <= expected + np.linalg.norm(shift) / 80


def test_the_trees_find_every_pair_that_single_triangles_do():
    rng = np.random.default_rng(0)
    still, moving = rng.normal(size=(2, 40, 1, 3)) + rng.normal(scale=0.7, size=(2, 40, 3, 3))
    step = frame(position=(0.1, 0, 0)), frame(rotation_about((1, 2, 3), 0.2), (0, 0.3, 0))
    singles = [[triangle_tree(one[None]) for one in some] for some in (still, moving)]
    expected = np.vstack([crossings(a, b, *step, 0.01) for a in singles[0] for b in singles[1]])
    found = crossings(triangle_tree(still), triangle_tree(moving), *step, 0.01, every=True)
    assert len(found) > 16
    assert sorted(found[:, 0]) == sorted(expected[:, 0])


def test_a_near_miss_is_placed_where_the_triangles_are_near():
    small = triangle_tree(TRIANGLE / 100)
    above = frame(position=(0.5, 0.7, 0.001))
    (row,) = crossings(triangle_tree(TRIANGLE), small, above, above, -0.01)
    assert row[0] == pytest.approx(-0.001)
    assert row[2:] == pytest.approx([0.5, 0.7, 0] * 2, abs=0.02)


def test_an_empty_tree_crosses_nothing():
    assert crossings(triangle_tree(TRIANGLE[:0]), triangle_tree(TRIANGLE), np.eye(4), np.eye(4), -1.0).shape == (0, 8)
