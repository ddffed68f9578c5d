"""Fitting a gripper around the visual surface: what lies between the fingers, and how far they must open."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from afb_dag.geometry.frames import frame, unit
from afb_dag.model.arrays import Bools, Floats, Mesh
from afb_dag.simulation.grasping.hands import OPENING_ERROR_M, TIP_M, Hand
from afb_dag.simulation.swept_volumes import triangles_near

CLEARANCE_M = 0.008
"""The gap between each finger and the item on the approach, where there is room for it."""
SPARE_M = 0.0005
"""Kept beyond the margin, so that a fitted grasp is not at the very edge of its sweep."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A grasp before it is tried, in the item's frame."""

    item_from_grasp: Floats
    width_m: float
    opening_m: float


@dataclass(frozen=True, eq=False)
class GraspedSpan:
    """The material that the fingers would close on, from `left` to `right` along Y, in the grasp's frame.

    `room_m` is the narrower of the two free gaps beside it.
    """

    triangles: Floats
    left: float
    right: float
    room_m: float

    @property
    def width_m(self) -> float:
        return self.right - self.left


def grasp_rotation(approach: ArrayLike, closing: ArrayLike) -> Floats:
    """Z is the approach, and Y the part of `closing` that is square to it."""
    z = unit(approach)
    x = unit(np.cross(unit(closing), z))
    return np.column_stack([x, np.cross(z, x), z])


def near(frames: Floats, one: Floats, distance_m: float, angle_rad: float, round_hand: bool = False) -> Bools:
    """Which of the (n, 4, 4) frames are that near to `one`. A half turn swaps the fingers, and a cup is round."""
    close = np.linalg.norm(frames[:, :3, 3] - one[:3, 3], axis=1) <= distance_m
    close &= frames[:, :3, 2] @ one[:3, 2] >= np.cos(angle_rad)
    return np.asarray(close & (round_hand | (np.abs(frames[:, :3, 1] @ one[:3, 1]) >= np.cos(angle_rad))))


def grasped_span(
    surface: Mesh, hand: Hand, item_from_grasp: Floats, least_gap_m: float | None = None
) -> GraspedSpan | None:
    """Project all that lies in the fingers' path onto Y, and take the stretch nearest to the origin.

    Stretches are one unless `least_gap_m` lies between them, which by default is the room that a finger needs.
    """
    width, thickness, _ = hand.finger_m
    reach = hand.widest_m + thickness + 2 * CLEARANCE_M
    high = np.array([width / 2 + hand.margin_m, reach, TIP_M + hand.margin_m])
    low = np.array([-high[0], -reach, -hand.gripper.approach_distance_mm / 1e3])
    pieces = _clip_side_by_side(triangles_near(surface, item_from_grasp, low, high), low, high)
    if not len(pieces):
        return None
    a, b, c = pieces[..., 1].T
    starts = np.minimum(np.minimum(a, b), c)
    order = starts.argsort()
    starts = starts[order]
    ends = np.maximum.accumulate(np.maximum(np.maximum(a, b), c)[order])
    breaks = np.flatnonzero(starts[1:] - ends[:-1] > (least_gap_m or thickness + 2 * hand.margin_m)) + 1
    firsts = np.append(0, breaks)
    lasts = np.append(breaks, len(starts)) - 1
    chosen = int(np.maximum(starts[firsts], -ends[lasts]).argmin())
    gaps = np.concatenate([[np.inf], starts[breaks] - ends[breaks - 1], [np.inf]])
    first = firsts[chosen]
    last = lasts[chosen]
    room = float(gaps[chosen : chosen + 2].min())
    return GraspedSpan(pieces[order[first : last + 1]], float(starts[first]), float(ends[last]), room)


def _clip_side_by_side(triangles: Floats, low: Floats, high: Floats) -> Floats:
    """Clip to a box one side at a time, with each quadrilateral split along the same diagonal.

    Proposals are ranked by these triangles and signed by rank, so another triangulation would void approvals.
    """
    # This loads numba, which most items' scenarios can do without.
    from afb_dag.geometry.spatial.clipping import clip_triangles

    for axis, bottom, top in zip(np.eye(3), low, high, strict=True):
        for normal, offset in ((axis, top), (-axis, -bottom)):
            outside = (triangles.reshape(-1, 3) @ normal >= offset).reshape(-1, 3)
            if outside.any():
                turned = triangles.copy()
                turned[outside[:, 0]] = triangles[outside[:, 0]][:, [2, 0, 1]]
                triangles = clip_triangles(turned, [[*normal, offset]])
    return triangles


def opening_for(hand: Hand, held: GraspedSpan) -> float:
    """Wide enough to pass the material, with each finger in the middle of a narrow gap."""
    clearance = min(max(CLEARANCE_M, 2 * hand.margin_m), max((held.room_m - hand.finger_m[1]) / 2, hand.margin_m))
    return min(2 * (max(-held.left, held.right) + clearance), hand.widest_m)


def fit_fingers(surface: Mesh, hand: Hand, pose: Floats) -> tuple[Candidate, GraspedSpan] | None:
    """Back off from what would strike the palm, then centre the fingers on what they hold, if they can span it."""
    spare = hand.margin_m + SPARE_M
    held = grasped_span(surface, hand, pose)
    if held is not None and (excess := TIP_M - held.triangles[..., 2].min() - hand.finger_m[2] + 3 * spare) > 0:
        pose = pose @ frame(position=(0, 0, -excess))
        held = grasped_span(surface, hand, pose)
    narrowest = hand.postures[0].opening_m - OPENING_ERROR_M
    if held is None or not narrowest <= held.width_m <= hand.widest_m - 2 * spare:
        return None
    middle = (held.left + held.right) / 2
    opening = opening_for(hand, GraspedSpan(held.triangles, held.left - middle, held.right - middle, held.room_m))
    return Candidate(pose @ frame(position=(0, middle, 0)), held.width_m, opening), held
