"""Proves that two surfaces keep apart over a whole box of joint coordinates, by branch and bound.

A ball that a hinge turns through an angle stays inside a larger ball on the chord of its arc. Carried through each
joint of a chain in turn, a ball around a piece of one surface so becomes one around everywhere that the piece gets.
"""

import math
from typing import NamedTuple

import numpy as np

from afb_dag.geometry.compiling import as_int, compiled, internal
from afb_dag.geometry.spatial.queries import nearest
from afb_dag.geometry.spatial.tree import TriangleTree, node_box
from afb_dag.geometry.spatial.vectors import Vec, along, between, cross, dot, length, put, row, sub
from afb_dag.model.arrays import Bools, Floats

_DEEPEST = 256
"""Cells wait on a stack, which this many halvings fill."""
_FINEST = 0.25
"""Once the joints widen a ball by less than this share of it, halving them cannot decide anything."""


class JointChain(NamedTuple):
    """The joints between two bodies, from the moving one on, as lines at rest. `spans` are travels from rest."""

    anchors: Floats
    axes: Floats
    turns: Bools
    spans: Floats


@internal
def _carried(chain: JointChain, spans: Floats, centre: Vec, radius: float) -> tuple[Vec, float, int, float]:
    """A ball around everywhere that a ball gets, the joint whose span matters most, and by how much."""
    widest = 0
    most = 0.0
    for joint in range(len(spans)):
        middle = (spans[joint, 0] + spans[joint, 1]) / 2
        half = (spans[joint, 1] - spans[joint, 0]) / 2
        axis = row(chain.axes, joint)
        growth = half
        if chain.turns[joint]:
            anchor = row(chain.anchors, joint)
            foot = along(anchor, axis, dot(sub(centre, anchor), axis))
            arm = sub(centre, foot)
            half = min(half, math.pi / 2)
            inward = math.cos(half)
            centre = along(along(foot, arm, inward * math.cos(middle)), cross(axis, arm), inward * math.sin(middle))
            growth = length(arm) * math.sin(half)
        else:
            centre = along(centre, axis, middle)
        radius += growth
        if growth > most:
            widest = joint
            most = growth
    return centre, radius, widest, most


@compiled
def carried_balls(chain: JointChain, points: Floats) -> tuple[Floats, Floats]:
    """For each point, the centre and the radius of a ball around everywhere that the chain takes it."""
    centres = np.empty((len(points), 3))
    radii = np.empty(len(points))
    for index in range(len(points)):
        centre, radii[index], _, _ = _carried(chain, chain.spans, row(points, index), 0.0)
        put(centres, index, centre)
    return centres, radii


@compiled
def come_close(still: TriangleTree, moving: TriangleTree, chain: JointChain, margin: float, shares: Floats) -> bool:
    """Whether a leaf's ball touches in one of some poses, given as `shares` of the spans. No proof can then succeed.

    Most pairs of a robot do meet, and this finds so far sooner than the proof gives up.
    """
    pose = np.empty((len(chain.spans), 2))
    hint = as_int(0)
    for share in shares:
        for joint in range(len(pose)):
            pose[joint, 0] = chain.spans[joint, 0] + share[joint] * (chain.spans[joint, 1] - chain.spans[joint, 0])
            pose[joint, 1] = pose[joint, 0]
        first = 0
        count = 1
        while count:
            least = math.inf
            best = first
            for node in range(first, first + count):
                low, high = node_box(moving.boxes, node)
                distance, hint, _ = nearest(still, _carried(chain, pose, between(low, high, 0.5), 0.0)[0], hint)
                if distance < min(least, length(sub(high, low)) / 2 + margin):
                    least = distance
                    best = node
            if least < math.inf and moving.links[best, 1]:
                return True
            first = moving.links[best, 0]
            count = 2 * (least < math.inf)
    return False


@compiled
def keep_apart(still: TriangleTree, moving: TriangleTree, chain: JointChain, margin: float, budget: int) -> bool:
    """Whether `budget` cells suffice to prove a gap of `margin`. The moving triangles must be small for that."""
    nodes = np.zeros(_DEEPEST, np.int64)
    spans = np.empty((_DEEPEST, len(chain.spans), 2))
    _copy(chain.spans, spans[0])
    hint = as_int(0)
    top = 1
    for _ in range(budget):
        top -= 1
        node = nodes[top]
        low, high = node_box(moving.boxes, node)
        own = length(sub(high, low)) / 2
        centre, radius, joint, growth = _carried(chain, spans[top], between(low, high, 0.5), own)
        distance, hint, _foot = nearest(still, centre, hint)
        if distance > radius + margin:
            if top == 0:
                return True
            continue
        is_leaf = moving.links[node, 1] > 0
        # No ball of this leaf is smaller than its own, so there is no hope once that one touches.
        if top + 2 > _DEEPEST or (is_leaf and (growth < _FINEST * own or distance + radius < 2 * own + margin)):
            return False
        _copy(spans[top], spans[top + 1])
        nodes[top + 1] = node
        if is_leaf or growth > own:
            middle = (spans[top, joint, 0] + spans[top, joint, 1]) / 2
            spans[top, joint, 1] = middle
            spans[top + 1, joint, 0] = middle
        else:
            nodes[top] = moving.links[node, 0]
            nodes[top + 1] = moving.links[node, 0] + 1
        top += 2
    return False


@internal
def _copy(source: Floats, target: Floats) -> None:
    for joint in range(len(source)):
        target[joint, 0] = source[joint, 0]
        target[joint, 1] = source[joint, 1]
