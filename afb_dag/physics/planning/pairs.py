"""The pairs of bodies whose colliders a planner need not check. Each is adjacent or proven, and none only sampled.

Every joint is taken over its whole range on its own, which includes all that mimic joints and loops allow.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from afb_dag.geometry.convex import convex_points, hull_mesh
from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import extent
from afb_dag.geometry.spatial.penetration import crossings
from afb_dag.geometry.spatial.polytope import pack, plane_heights, polytope_distances, polytope_of
from afb_dag.geometry.spatial.tree import TriangleTree, triangle_tree
from afb_dag.model.arrays import Floats
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.scene import Scene
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.articulation.contact_filter import Pair, filtered_pairs
from afb_dag.physics.articulation.kinematics import all_coordinates, ancestry, joint_line, moving_joints, roots
from afb_dag.physics.articulation.rest_overlap import split_triangles
from afb_dag.physics.articulation.swept_surface import evenly_spaced
from afb_dag.physics.planning.separation import JointChain, carried_balls, come_close, keep_apart

Reason = Literal["Adjacent", "Always", "Never"]
"""In MoveIt's words."""
_SEGMENTS = 32
_ROUNDING = 0.01
"""A round shape reaches less than this share of its radius beyond a tessellation with so many segments."""
_QUICK_CELLS = 100
"""Enough for bodies that stay far apart."""
_ALL_CELLS = 4_000_000
"""The pairs share so many, which take a few seconds. A robot of many links then has a few more left enabled."""
_END_BIAS = 0.5
"""Poses are drawn more often near the limits, where links meet."""
_WITNESSES = 64
"""So many points that lie in both bodies are followed, in the search for one that stays in both."""


@dataclass(frozen=True)
class ProofEffort:
    """`margin_m` is the least gap that counts. Each kind of proof may examine so many cells.

    A pair that comes close in one of the `poses` is given up at once. The moving surface is cut into triangles no
    longer than its size over `pieces`, and no narrower gap can be proven.
    """

    margin_m: float = 5e-4
    apart_cells: int = 20_000
    touching_cells: int = 128
    poses: int = 600
    pieces: int = 24


class _Link:
    """A body's collider, in the item's frame and reference pose."""

    def __init__(self, item_from_body: Floats, shapes: Sequence[Convex], pieces: int) -> None:
        self._pieces = pieces
        points = [transform_points(item_from_body, convex_points(shape, _SEGMENTS)) for shape in shapes]
        self.polytopes = [polytope_of(hull_mesh(some)) for some in points]
        self.packed = pack(self.polytopes)
        self.centres = np.array([polytope.corners.mean(axis=0) for polytope in self.polytopes])
        self.corners = np.vstack([polytope.corners for polytope in self.polytopes])
        self.size_m = float(extent(self.corners).max())
        radii = [shape.size_m[0] for shape in shapes if not isinstance(shape, Hull) and shape.kind != "box"]
        self.rounding_m = _ROUNDING * max(radii, default=0.0)
        self.tree = triangle_tree(self.packed.triangles)

    @cached_property
    def fine_tree(self) -> TriangleTree:
        return triangle_tree(split_triangles(self.packed.triangles, self.size_m / self._pieces)[1])

    def held(self, points: Floats) -> Floats:
        """Those of the points that lie in the collider."""
        return points[polytope_distances(self.packed, np.ascontiguousarray(points), 0.0)[0] == 0]


class PairAnalysis:
    """`shapes` are each body's colliders, in its own frame."""

    def __init__(
        self, scene: Scene, mechanism: Mechanism, shapes: Mapping[str, Sequence[Convex]], effort: ProofEffort
    ) -> None:
        self._effort = effort
        self._links = {
            body.name: _Link(body.item_from_body, shapes[body.name], effort.pieces)
            for body in scene.bodies
            if shapes.get(body.name)
        }
        self._chains = ancestry(scene, mechanism)
        self._roots = roots(scene, mechanism)
        self._lines = {joint: joint_line(scene, joint) for joint in moving_joints(mechanism)}
        self._spans = {joint: _span(mechanism, joint) for joint in self._lines}
        touchless = tuple(replace(joint, collide_with_parent=False) for joint in mechanism.joints)
        self._jointed = set(filtered_pairs(scene, replace(mechanism, joints=touchless, filtered_pairs=())))
        self._joined = {_sorted(loop.bodies) for loop in mechanism.loops}
        for name in self._links:
            above = [joint.parent for joint in self._chains[name] if joint.parent in self._links]
            self._joined.update(_sorted((name, parent)) for parent in above[-1:] if parent)

    @property
    def pairs(self) -> list[Pair]:
        return list(combinations(self._links, 2))

    def reason(self, pair: Pair) -> Reason | None:
        """Why the pair needs no check, or None where it does."""
        if _sorted(pair) in self._joined:
            return "Adjacent"
        if self._roots[pair[0]] != self._roots[pair[1]]:
            return None
        still, moving = sorted(pair, key=lambda name: -self._links[name].size_m)
        chain = self._chain(still, moving)
        if not len(chain.spans):
            return "Adjacent"
        if not np.isfinite(chain.spans).all():
            return None
        if self._never_meet(self._links[still], self._links[moving], chain):
            return "Never"
        if not self.touch_at_rest(pair):
            return None
        # A housing that is welded to one side of a joint is as adjacent to the other side as the link that bears it.
        if _sorted(pair) in self._jointed:
            return "Adjacent"
        always = self._stays_inside(still, moving) or self._stays_inside(moving, still)
        return "Always" if always else None

    def touch_at_rest(self, pair: Pair) -> bool:
        first, second = (self._links[name] for name in pair)
        crossed = crossings(first.tree, second.tree, np.eye(4), np.eye(4), 0.0)
        return bool(len(crossed) or len(first.held(second.centres)) or len(second.held(first.centres)))

    def _chain(self, still: str, moving: str) -> JointChain:
        """The joints above the still body carry it, which seen from that body is the opposite motion."""
        shared = set(self._chains[still]) & set(self._chains[moving])
        sides = [[j for j in self._chains[name] if j not in shared and j in self._lines] for name in (still, moving)]
        joints = [*reversed(sides[1]), *sides[0]]
        return JointChain(
            np.array([self._lines[joint][0] for joint in joints]).reshape(-1, 3),
            np.array([self._lines[joint][1] * (-1 if joint in sides[0] else 1) for joint in joints]).reshape(-1, 3),
            np.array([joint.kind == "revolute" for joint in joints], dtype=bool),
            np.array([self._spans[joint] for joint in joints], dtype=np.float64).reshape(-1, 2),
        )

    def _never_meet(self, still: _Link, moving: _Link, chain: JointChain) -> bool:
        """Surfaces that never meet leave one body in the other always or never, so one pose settles that."""
        margin = self._effort.margin_m + still.rounding_m + moving.rounding_m
        pair = still.tree, moving.fine_tree, chain, margin
        if not keep_apart(*pair, _QUICK_CELLS):
            shares = np.random.default_rng(0).beta(_END_BIAS, _END_BIAS, (self._effort.poses, len(chain.spans)))
            if come_close(*pair, shares) or not keep_apart(*pair, self._effort.apart_cells):
                return False
        pose = chain._replace(spans=chain.spans[:, [0, 0]].copy())
        back = JointChain(pose.anchors[::-1].copy(), -pose.axes[::-1], pose.turns[::-1].copy(), pose.spans[::-1].copy())
        inside = still.held(carried_balls(pose, moving.centres)[0])
        return not len(inside) and not len(moving.held(carried_balls(back, still.centres)[0]))

    def _stays_inside(self, still: str, moving: str) -> bool:
        """Whether the joints' ranges split into cells, in each of which a point of one body stays in the other."""
        chain = self._chain(still, moving)
        outer = self._links[still]
        inner = self._links[moving]
        points = inner.held(np.vstack([chain.anchors, inner.centres]))
        points = np.vstack([points, evenly_spaced(outer.held(inner.corners), _WITNESSES), inner.held(outer.centres)])
        cells = [chain.spans]
        for _ in range(self._effort.touching_cells if len(points) else 0):
            spans = cells.pop()
            centres, radii = carried_balls(chain._replace(spans=spans), points)
            if not any((plane_heights(one.planes, centres) + radii < 0).any() for one in outer.polytopes):
                cells += _halves(spans, np.where(chain.turns, inner.size_m, 1.0))
            if not cells:
                return True
        return False


def disabled_pairs(scene: Scene, mechanism: Mechanism, shapes: Mapping[str, Sequence[Convex]]) -> dict[Pair, Reason]:
    share = _ALL_CELLS // max(math.comb(len(shapes), 2), 1)
    effort = ProofEffort(apart_cells=min(ProofEffort.apart_cells, max(share, _QUICK_CELLS)))
    analysis = PairAnalysis(scene, mechanism, shapes, effort)
    return {pair: reason for pair in analysis.pairs if (reason := analysis.reason(pair))}


def _span(mechanism: Mechanism, joint: Joint) -> tuple[float, float]:
    """A planner moves a mimic joint with its leader, whatever its own limits say."""
    joints = {other.name: other for other in mechanism.joints}
    leader = joint
    while leader.mimic:
        leader = joints[leader.mimic.joint]
    if leader.limits is None:
        return (-np.pi, np.pi) if joint.kind == "revolute" else (-np.inf, np.inf)
    if leader is joint:
        return leader.limits
    ends = all_coordinates(mechanism, {leader.name: leader.limits})[joint.name]
    return float(ends.min()), float(ends.max())


def _halves(spans: Floats, levers: Floats) -> list[Floats]:
    joint = np.argmax(np.ptp(spans, axis=1) * levers)
    halves = [spans.copy(), spans.copy()]
    halves[0][joint, 1] = halves[1][joint, 0] = spans[joint].mean()
    return halves


def _sorted(pair: Pair) -> Pair:
    return min(pair), max(pair)
