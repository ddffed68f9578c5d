import manifold3d
import numpy as np
import pytest

from afb_dag.geometry.convex import convex_mesh, convex_points, hull_mesh
from afb_dag.geometry.frames import frame, rotation_from_quaternion, transform_points
from afb_dag.geometry.meshes import concatenate
from afb_dag.simulation.swept_volumes import Blocks, compare, cylinder, obstruction
from tests.simulation.items import box, jug

THROUGH_THE_HANDLE = frame(np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]), (0.06, 0.04, 0.05))


def test_obstruction_agrees_with_a_boolean_intersection():
    rng, outcomes = np.random.default_rng(0), set()
    blocks = Blocks(np.array([[-0.1, -0.2, -5.0]]), np.array([[0.1, 0.2, 0.5]]), np.array([False]))
    for _ in range(150):
        points = rng.normal(size=(6, 3)) * 0.3
        pose = frame(rotation_from_quaternion(rng.normal(size=4)), rng.normal(size=3) * 0.5)
        solids = [manifold3d.Manifold.hull_points(p) for p in (points, convex_points(blocks.shapes(pose)[0]))]
        overlaps = (solids[0] ^ solids[1]).volume() > 0
        assert (obstruction(hull_mesh(points), pose, blocks) is not None) == overlaps
        outcomes.add(overlaps)
    assert outcomes == {True, False}


def test_a_cylinder_misses_what_lies_in_the_corner_of_its_box():
    corner = convex_mesh(box((0.2, 0.2, 0.2), (0.9, 0.9, 0)))
    assert obstruction(corner, np.eye(4), cylinder(1.0, -1, 1)) is None
    assert obstruction(corner, np.eye(4), cylinder(1.2, -1, 1)) is not None


def test_the_lowest_point_of_tilted_blocks_matches_their_vertices():
    pose = frame(rotation_from_quaternion([3, 1, 2, 0]), (0, 0, 1))
    for is_round in (True, False):
        blocks = Blocks(np.array([[-0.1, -0.1, -0.5]]), np.array([[0.1, 0.1, 0.2]]), np.array([is_round]))
        points = transform_points(pose, convex_points(blocks.shapes(np.eye(4))[0]))
        assert blocks.lowest(pose) == pytest.approx(points[:, 2].min(), abs=3e-4)


def test_the_two_surfaces_are_compared_both_ways():
    whole = concatenate(map(convex_mesh, jug()))
    filled, without_handle = hull_mesh(whole.vertices), convex_mesh(jug()[0])
    thin, on_the_bar = cylinder(0.005, -0.08, 0), frame(position=(0.018, 0, 0)) @ THROUGH_THE_HANDLE
    assert compare(whole, whole, THROUGH_THE_HANDLE, thin, 0.002).verdict == "free"
    assert compare(whole, whole, THROUGH_THE_HANDLE, thin, 0.006).verdict == "blocked"
    assert compare(whole, without_handle, on_the_bar, thin, 0.002).verdict == "collider_misses"
    closed = compare(whole, filled, THROUGH_THE_HANDLE, thin, 0.002)
    assert closed.verdict == "collider_blocks"
    assert closed.at_m == pytest.approx([0.06, 0, 0.05], abs=1e-3)
