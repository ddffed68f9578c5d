"""The tree, and each walk of it, against brute force and libigl."""

import numpy as np
import pytest
from numba import njit

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.spatial.queries import first_hit, nearest_to_each
from afb_dag.geometry.spatial.tree import LEAF_SIZE, STACK_SIZE, build_tree, triangle_tree
from tests.geometry.solids import scattered_triangles


def leaves(tree, node=0, depth=0):
    first, count = tree.links[node]
    if count:
        return [(depth, list(range(first, first + count)))]
    return leaves(tree, first, depth + 1) + leaves(tree, first + 1, depth + 1)


@pytest.mark.parametrize("count", [1, 4, 5, 300])
def test_each_face_is_in_one_leaf_and_each_box_is_tight(count):
    mesh = scattered_triangles(count, count)
    tree, order = build_tree(mesh.vertices, mesh.faces)
    assert (tree.triangles == mesh.vertices[mesh.faces[order]]).all()
    assert sorted(order) == [index for _, leaf in leaves(tree) for index in leaf] == list(range(count))
    assert max(len(leaf) for _, leaf in leaves(tree)) <= LEAF_SIZE
    for node, box in enumerate(tree.boxes):
        held = tree.triangles[[index for _, leaf in leaves(tree, node) for index in leaf]]
        assert box.tolist() == [*held.min(axis=(0, 1)), *held.max(axis=(0, 1))]


@pytest.mark.parametrize("places", [np.zeros(900), 2.0 ** -np.arange(900)], ids=["stacked", "ever denser"])
def test_no_arrangement_makes_the_tree_too_deep_for_a_walk(places):
    tree = triangle_tree(places[:, None, None] * np.eye(3))
    assert max(depth for depth, _ in leaves(tree)) <= np.log(900) / np.log(4 / 3) < STACK_SIZE


@pytest.mark.parametrize("seed", range(3))
def test_distances_match_libigl(seed):
    mesh = scattered_triangles(seed, 200)
    points = np.random.default_rng(seed).normal(scale=2, size=(300, 3))
    distances, _ = nearest_to_each(build_tree(mesh.vertices, mesh.faces)[0], points)
    assert distances == pytest.approx(MeshQueries(mesh).distance(points), abs=1e-12)


def test_rays_match_libigl():
    cast = njit(lambda tree, start, direction: first_hit(tree, start, direction, 1.0)[0])
    mesh = scattered_triangles(0, 200)
    tree, _ = build_tree(mesh.vertices, mesh.faces)
    starts, directions = np.random.default_rng(5).normal(size=(2, 300, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    expected = np.minimum(MeshQueries(mesh).first_hit(starts, directions)[0], 1.0)
    assert 50 < (expected < 1).sum() < 250
    found = [cast(tree, tuple(start), tuple(direction)) for start, direction in zip(starts, directions, strict=True)]
    assert found == pytest.approx(expected, abs=1e-6)
