"""Which points a body holds, and how deeply. A body is in many pairs, which all share its search trees."""

import math
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled
from afb_dag.geometry.spatial.queries import box_gap, first_hit, nearest
from afb_dag.geometry.spatial.tree import TriangleTree, build_tree, node_box, open_node, start_walk, triangle_tree
from afb_dag.geometry.spatial.vectors import along, corners, length, put, row, scaled, sub
from afb_dag.geometry.spatial.winding import Boundary, winding
from afb_dag.model.arrays import Bools, Floats, Ints, Mesh
from afb_dag.physics.collision.proof.reference import Reference, build_reference, welded

ENCLOSED = 0.9
"""The winding number from which a point is in material. The inside of a box without a lid stays below it."""
PAST_SURFACE = (1.5, 4.0)
"""How far beyond the surface a moving point is tried, in allowances: just past the limit, and well past it."""


class BodyQueries:
    """Queries of one surface, closed or not, in its body's frame."""

    def __init__(self, mesh: Mesh) -> None:
        # A copy of the record, since an entry of a weak dictionary that held its own key would live for ever.
        self.mesh = Mesh(mesh.vertices, mesh.faces)
        self.tree = triangle_tree(mesh.vertices[mesh.faces])

    @cached_property
    def _reference(self) -> Reference:
        return build_reference(welded(self.mesh), keep_voids=True)

    @cached_property
    def outer(self) -> Reference:
        """The surface that a collider must cover, which leaves out sealed voids."""
        return build_reference(welded(self.mesh))

    def winding(self, points: Floats) -> Floats:
        return self._reference.winding(self._reference.scaling.local(points))

    def buried(self, starts: Floats, ends: Floats, allowance_m: float) -> tuple[Ints, Floats, Floats, Floats]:
        """Where points that move on straight lines are in the material: which point, the share of its way, its depth
        and the nearest point of the surface.

        Each is tried at its end, and on both sides of where its line first meets the surface.
        """
        scaling = self._reference.scaling
        ways = scaling.local(starts), scaling.local(ends)
        rows = _buried(self._reference.tree, self._reference.boundary, *ways, allowance_m / scaling.size)
        return rows[:, 0].astype(np.int64), rows[:, 1], rows[:, 2] * scaling.size, scaling.body(rows[:, 3:])

    def closest(self, points: Floats) -> tuple[Floats, Floats]:
        """Each point's distance to the surface, and the nearest point there."""
        distances, feet = _closest(self.tree, np.ascontiguousarray(points))
        return distances, feet


_known: WeakKeyDictionary[Mesh, BodyQueries] = WeakKeyDictionary()


def body_queries(mesh: Mesh) -> BodyQueries:
    if mesh not in _known:
        _known[mesh] = BodyQueries(mesh)
    return _known[mesh]


def point_tree(points: Floats) -> TriangleTree:
    """Each point is a triangle without extent."""
    return build_tree(np.ascontiguousarray(points), np.repeat(np.arange(len(points))[:, None], 3, axis=1))[0]


@compiled
def near_any(seeds: TriangleTree, points: Floats, reaches: Floats) -> Bools:
    """Whether each point has one of a `point_tree` within its reach. A k-d tree would go on to find the nearest."""
    near = np.zeros(len(points), np.bool_)
    stack = start_walk()
    for index in range(len(points)):
        point = row(points, index)
        stack[0] = 0
        top = 1
        while top and not near[index]:
            top -= 1
            node = stack[top]
            if box_gap(node_box(seeds.boxes, node), point) <= reaches[index] ** 2:
                top, first, end = open_node(seeds.links, node, stack, top)
                for seed in range(first, end):
                    near[index] |= length(sub(corners(seeds.triangles, seed)[0], point)) <= reaches[index]
    return near


@compiled
def _closest(tree: TriangleTree, points: Floats) -> tuple[Floats, Floats]:
    distances = np.empty(len(points))
    feet = np.empty((len(points), 3))
    hint = as_int(0)
    for index in range(len(points)):
        distances[index], hint, foot = nearest(tree, row(points, index), hint)
        put(feet, index, foot)
    return distances, feet


@compiled
def _buried(tree: TriangleTree, boundary: Boundary, starts: Floats, ends: Floats, allowance: float) -> Floats:
    rows = np.empty(((2 + len(PAST_SURFACE)) * len(starts), 6))
    count = 0
    hint = as_int(0)
    box = tree.boxes[0]
    for index in range(len(starts)):
        start = row(starts, index)
        end = row(ends, index)
        outside = False
        for axis in range(3):
            outside |= max(start[axis], end[axis]) <= box[axis] or min(start[axis], end[axis]) >= box[axis + 3]
        if outside:
            continue
        way = sub(end, start)
        travel = length(way)
        meets = first_hit(tree, start, scaled(way, 1 / travel), travel)[0] if travel > allowance else math.inf
        stops = (meets / 2, meets + PAST_SURFACE[0] * allowance, meets + PAST_SURFACE[1] * allowance)
        for stop in range(1 + len(stops) * (meets < travel)):
            share = stops[stop - 1] / travel if stop else 1.0
            point = along(start, way, share)
            if share <= 1 and winding(tree, boundary, point, 0.0)[0] > ENCLOSED:
                depth, hint, foot = nearest(tree, point, hint)
                for column, value in enumerate((float(index), share, depth, *foot)):
                    rows[count, column] = value
                count += 1
    return rows[:count]
