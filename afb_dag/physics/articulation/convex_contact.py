"""Two convex pieces along a path: whether they keep apart, and where to shave them if they nearly do."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull

from afb_dag.geometry.convex import convex_points, hull_mesh
from afb_dag.geometry.frames import frame, transform_points
from afb_dag.geometry.spatial.polytope import distinct_planes, plane_heights, polytope_of
from afb_dag.model.arrays import Bools, Floats, Mesh
from afb_dag.model.shapes import Convex, Hull, Primitive

LEAST_SHAVE = 0.2
WHOLE_DEPTH = 0.99
"""A shave is worth making where it uses the first share of the budget, or takes off the second of the depth."""
SQUARE_COSINE = 1 - 1e-9
"""A direction this near to a primitive's axis meets a flat face of it."""
MOST_AXES = 200
"""A ball has a thousand faces, and some of them serve, since the true direction is added where it matters."""
REFINEMENTS = 12
CONVERGED_M = 1e-6
"""The Minkowski difference is grown at most so often, or until its nearest face is this near to the true one."""


@dataclass(frozen=True, eq=False)
class ColliderPiece:
    """A collider's `shape`, whose points have been `shaved` by these distances."""

    shape: Convex
    shaved: Floats | float = 0.0

    @cached_property
    def points(self) -> Floats:
        return convex_points(self.shape)

    @cached_property
    def box(self) -> Floats:
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    @cached_property
    def mesh(self) -> Mesh:
        return hull_mesh(self.points)

    @cached_property
    def planes(self) -> Floats:
        return distinct_planes(polytope_of(self.mesh).planes)

    def holds(self, points: Floats) -> Bools:
        inside = ((points >= self.box[0]) & (points <= self.box[1])).all(axis=1)
        inside[inside] = plane_heights(self.planes, points[inside]) <= 0
        return np.asarray(inside)

    def shave(self, normal: Floats, depth: float, budget: float) -> "ColliderPiece | None":
        """Flatten the side that faces `normal` by `depth`, or by as much as the budget and the thickness leave.

        Points are moved, not cut off, so the piece gains no vertex and no point of it moves by more than the budget.
        """
        heights = self.points @ normal
        room = np.maximum(budget - np.asarray(self.shaved), 0.0)
        level = max(heights.max() - min(depth, np.ptp(heights) / 4), (heights - room).max())
        moves = np.maximum(heights - level, 0.0)
        if moves.max() < min(LEAST_SHAVE * budget, WHOLE_DEPTH * depth) or not budget:
            return None
        points = self.points - moves[:, None] * normal
        shape = self.shape
        if isinstance(shape, Hull):
            return ColliderPiece(Hull(points), self.shaved + moves)
        squareness = np.abs(normal @ shape.body_from_shape[:3, :3]) > SQUARE_COSINE
        if shape.kind == "box" and not squareness.any():
            return ColliderPiece(Hull(points), self.shaved + moves)
        return ColliderPiece(_smaller(shape, normal, float(moves.max()), squareness), self.shaved + moves)


def _smaller(shape: Primitive, normal: Floats, depth: float, square: Bools) -> Primitive:
    """A flat face steps back, and a round one loses radius."""
    size = np.array(shape.size_m)
    if shape.kind == "box" or (shape.kind == "cylinder" and square[2]):
        size[np.argmax(square) if shape.kind == "box" else 1] -= depth / 2
        return Primitive(shape.kind, tuple(size.tolist()), frame(position=-normal * depth / 2) @ shape.body_from_shape)
    size[: 2 if shape.kind == "cylinder" else 1] -= depth
    return replace(shape, size_m=tuple(size.tolist()))


@dataclass(frozen=True, eq=False)
class Conflict:
    """The pieces overlap most, by `depth_m`, between the two poses of `step`. A depth below zero is a gap.

    `cuts` holds, for the still piece and for the moving one, the direction in its own frame in which it would have to
    give way, and how far they overlap along that.
    """

    depth_m: float
    step: Floats
    cuts: tuple[tuple[Floats, float], tuple[Floats, float]]


def find_conflict(still: ColliderPiece, moving: ColliderPiece, path: Floats, gap_m: float) -> Conflict | None:
    """None where, in every step of `path` (`still_from_moving`), some fixed direction parts them by `gap_m`."""
    low, high = step_boxes(moving, path)
    near = ((low < still.box[1] + gap_m) & (high > still.box[0] - gap_m)).all(axis=1)
    if not near.any():
        return None
    span = slice(np.argmax(near), len(near) + 1 - np.argmax(near[::-1]))
    path = path[span]
    placed = moving.points @ path[:, :3, :3].swapaxes(1, 2) + path[:, None, :3, 3]
    carried = (still.points - path[:, None, :3, 3]) @ path[:, :3, :3]
    sides = ((still, placed), (moving, carried))
    axes = [piece.planes[:: 1 + len(piece.planes) // MOST_AXES, :3] for piece in (still, moving)]
    overlaps = [_overlaps(piece, other, some) for (piece, other), some in zip(sides, axes, strict=True)]
    exact: set[int] = set()
    while True:
        depths = np.minimum(*(some.min(axis=1) for some in overlaps))
        worst = int(np.argmax(depths))
        if depths[worst] <= -gap_m:
            return None
        if worst in exact:
            break
        # Face normals miss the directions in which two edges pass each other, so add the true one for this step.
        exact.add(worst)
        normal = _parting_direction(still.points, placed[worst : worst + 2].reshape(-1, 3))
        for side, added in enumerate((normal[None], -normal[None] @ path[worst, :3, :3])):
            axes[side] = np.vstack([axes[side], added])
            overlaps[side] = np.hstack([overlaps[side], _overlaps(*sides[side], added)])
        if min(some[worst, -1] for some in overlaps) > depths[worst] - gap_m / 10:
            break
    first, second = (
        _cut(some, along, worst, depths > -gap_m, gap_m) for some, along in zip(overlaps, axes, strict=True)
    )
    return Conflict(float(depths[worst]), path[worst : worst + 2], (first, second))


def step_boxes(piece: ColliderPiece, path: Floats) -> Floats:
    """The low corners, then the high ones, of a box around the piece in each step."""
    placed = (path[:, :3, :3].reshape(-1, 3) @ piece.points.T).reshape(len(path), 3, -1)
    low = placed.min(axis=2) + path[:, :3, 3]
    high = placed.max(axis=2) + path[:, :3, 3]
    return np.array([np.minimum(low[1:], low[:-1]), np.maximum(high[1:], high[:-1])])


def swept_points(piece: ColliderPiece, step: Floats) -> Floats:
    return np.vstack([transform_points(pose, piece.points) for pose in step])


def _overlaps(piece: ColliderPiece, other: Floats, axes: Floats) -> Floats:
    """For each step and axis, how far the piece reaches past the other's points, given as (pose, point, 3)."""
    at_poses = (piece.points @ axes.T).max(axis=0) - (other @ axes.T).min(axis=1)
    return np.asarray(np.maximum(at_poses[1:], at_poses[:-1]))


def _cut(overlaps: Floats, axes: Floats, worst: int, conflicting: Bools, gap_m: float) -> tuple[Floats, float]:
    """Among the axes that serve the worst step about equally, the one that serves the other steps best."""
    good = np.flatnonzero(overlaps[worst] <= overlaps[worst].min() + gap_m)
    best = good[np.argmin(overlaps[conflicting][:, good].mean(axis=0))]
    return axes[best], float(overlaps[worst, best])


def _parting_direction(first: Floats, second: Floats) -> Floats:
    """The direction from one hull to the other in which they overlap least: a face of their Minkowski difference.

    The difference is grown from support points only where it matters, so round shapes with many points stay cheap.
    """
    directions = np.vstack([np.eye(3), -np.eye(3), 2.0 * np.indices((2, 2, 2)).reshape(3, -1).T - 1])
    corners = np.vstack([first[:8] - second[0], first[0] - second[:8]])
    for _ in range(REFINEMENTS):
        corners = np.vstack(
            [corners, first[(first @ directions.T).argmax(axis=0)] - second[(second @ directions.T).argmin(axis=0)]]
        )
        planes = ConvexHull(corners, qhull_options="QJ").equations
        directions = planes[np.argsort(-planes[:, 3])[:8], :3]
        overlaps = (first @ directions.T).max(axis=0) - (second @ directions.T).min(axis=0)
        if overlaps.min() < -planes[:, 3].max() + CONVERGED_M:
            break
    return np.asarray(directions[np.argmin(overlaps)])
