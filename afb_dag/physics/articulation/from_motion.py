"""A joint proposed from where a part was before and after it moved."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from afb_dag.geometry.frames import TINY, frame, quaternion_from_rotation, rotation_about, transform_points, unit
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.errors import InputError
from afb_dag.model.wording import millimetres
from afb_dag.physics.articulation.registration import MISMATCH, Fit, Registration

AXIS_ERROR_RAD = np.radians(1.0)
ANCHOR_ERROR_M = 1e-3
"""A proposal is made only where twice the standard error stays within these two."""
EQUALLY_GOOD = 1.1
"""Fits whose residuals differ by less than this factor cannot be told apart."""
HINGE_FIT = 1.5
"""A pure turn may fit this many times worse than the best free motion, which has one more freedom."""
SHAPE_ERROR = 1e-3
"""A share of the size that any fit may leave unexplained, since two meshes of one part differ."""
REMOTE = 0.15
"""An axis that passes farther than this share of the part's size from it is unlikely to be its hinge."""
POSE_UNCERTAINTY_M = 1e-4


@dataclass(frozen=True, eq=False)
class JointProposal:
    """The part moved from zero to `travel` (radians or metres, positive) about or along `axis`.

    `anchor_m` is the point of the axis nearest the part's centre. `residual_m` is the root mean square distance that
    this joint leaves unexplained, and the two errors are twice the standard error. `alternatives` counts the other
    joints that a symmetric part fits as well.
    """

    kind: Literal["revolute", "prismatic"]
    axis: Floats
    anchor_m: Floats
    travel: float
    residual_m: float
    axis_error_rad: float
    anchor_error_m: float
    alternatives: int = 0


def joint_from_meshes(before: Mesh, after: Mesh) -> JointProposal:
    """The joint that carries one surface onto the other. Both are in metres, in the parent's frame."""
    registration = Registration(before, after)
    points = registration.points
    fits = registration.motions()
    shift = registration.shift()
    size = registration.size_m
    best = min(fits[0].residual_m, shift.residual_m)
    if best > MISMATCH * size:
        message = f"No rigid motion lays one mesh on the other: the best leaves {millimetres(best)}."
        raise InputError("motion_mismatch", message, "Give the same part alone in both, in one unit.")
    if shift.residual_m <= EQUALLY_GOOD * best:
        return _certain(_slide(shift, points, shift.residual_m), points)
    hinges = []
    for fit in fits:
        axis, anchor, angle = _screw(fit.after_from_before, points.mean(axis=0))
        residual = registration.residual(_turn(axis, anchor, angle))
        if fit.residual_m <= EQUALLY_GOOD * best and residual <= HINGE_FIT * best + SHAPE_ERROR * size:
            # A symmetric part also fits turned over. Real hinges lie at the part, and the smaller turn is likelier.
            remote = np.linalg.norm(np.cross(points - anchor, axis), axis=1).min() > REMOTE * size
            hinges.append((bool(remote), angle, residual, fit))
    if not hinges:
        raise _not_one_joint(fits[0].after_from_before, points)
    _, _, residual, fit = min(hinges, key=lambda hinge: hinge[:2])
    return _certain(_hinge(fit, points, residual, len(hinges) - 1), points)


def joint_from_poses(
    before: Floats, after: Floats, points: Floats, uncertainty_m: float = POSE_UNCERTAINTY_M
) -> JointProposal:
    """The joint between two (4, 4) poses of a part, which `points` outline in the first of them.

    `uncertainty_m` is the standard error with which the poses place the part's surface.
    """
    motion = after @ np.linalg.inv(before)
    moved = transform_points(motion, points)
    centre = points.mean(axis=0)
    variances = np.repeat([(uncertainty_m / _rms(points - centre)) ** 2, uncertainty_m**2], 3)
    fit = Fit(motion, uncertainty_m, moved.mean(axis=0), np.diag(variances) / 3)
    if (residual := _rms(moved - fit.centre - (points - centre))) <= 3 * uncertainty_m:
        return _certain(_slide(fit, points, residual), points)
    residual = _rms(moved - transform_points(_turn(*_screw(motion, centre)), points))
    if residual > 3 * uncertainty_m + SHAPE_ERROR * np.ptp(points, axis=0).max():
        raise _not_one_joint(motion, points)
    return _certain(_hinge(fit, points, residual, 0), points)


def _screw(motion: Floats, near: Floats) -> tuple[Floats, Floats, float]:
    """The axis, its point nearest to `near`, and the angle of a rigid motion that turns."""
    w, *vector = quaternion_from_rotation(motion[:3, :3])
    sine = max(float(np.linalg.norm(vector)), TINY)
    axis = np.array(vector) / sine
    chord = transform_points(motion, near) - near
    chord -= (chord @ axis) * axis
    return axis, near + (chord + np.cross(axis, chord) * w / sine) / 2, 2 * float(np.arctan2(sine, w))


def _turn(axis: Floats, anchor: Floats, angle: float) -> Floats:
    rotation = rotation_about(axis, angle)
    return frame(rotation, anchor - rotation @ anchor)


def _hinge(fit: Fit, points: Floats, residual_m: float, alternatives: int) -> JointProposal:
    centre = points.mean(axis=0)
    axis, anchor, angle = _screw(fit.after_from_before, centre)
    variances, directions = np.linalg.eigh(fit.covariance)
    tilts = []
    offsets = []
    for error in (directions * np.sqrt(np.maximum(variances, 0))).T:
        size = float(np.linalg.norm(error[:3]))
        nudge = frame(position=error[3:]) @ (_turn(error[:3], fit.centre, size) if size else np.eye(4))
        other_axis, other_anchor, _ = _screw(nudge @ fit.after_from_before, centre)
        tilts.append(np.cross(other_axis, axis))
        offsets.append(np.cross(other_anchor - anchor, axis))
    errors = 2 * float(np.linalg.norm(tilts)), 2 * float(np.linalg.norm(offsets))
    return JointProposal("revolute", axis, anchor, angle, residual_m, *errors, alternatives)


def _slide(fit: Fit, points: Floats, residual_m: float) -> JointProposal:
    centre = points.mean(axis=0)
    shift = transform_points(fit.after_from_before, centre) - centre
    travel = float(np.linalg.norm(shift))
    # A slide no longer than ten residuals could as well be the start of a turn about a distant axis.
    if travel <= 10 * fit.residual_m:
        raise _too_small(travel, f"against a noise of {millimetres(fit.residual_m)}")
    error = 2 * float(np.sqrt(np.trace(fit.covariance[3:, 3:]))) / travel
    return JointProposal("prismatic", unit(shift), centre, travel, residual_m, error, 0.0)


def _certain(proposal: JointProposal, points: Floats) -> JointProposal:
    if proposal.axis_error_rad <= AXIS_ERROR_RAD and proposal.anchor_error_m <= ANCHOR_ERROR_M:
        return proposal
    lever = _rms(np.cross(points - proposal.anchor_m, proposal.axis)) if proposal.kind == "revolute" else 1.0
    errors = f"{np.degrees(proposal.axis_error_rad):.1f} degrees and {millimetres(proposal.anchor_error_m)}"
    raise _too_small(proposal.travel * lever, f"which places the axis only to within {errors}")


def _too_small(travel_m: float, reason: str) -> InputError:
    message = f"The motion is too small to tell the joint: the part moved {millimetres(travel_m)}, {reason}."
    return InputError("motion_too_small", message, "Move the part farther, or give the axis and anchor yourself.")


def _not_one_joint(motion: Floats, points: Floats) -> InputError:
    centre = points.mean(axis=0)
    axis, _, angle = _screw(motion, centre)
    slide = abs(float((transform_points(motion, centre) - centre) @ axis))
    message = (
        f"The part turned {np.degrees(angle):.1f} degrees and also slid {millimetres(slide)} along that axis, "
        "which no single revolute or prismatic joint does."
    )
    return InputError("motion_not_one_joint", message, "Keep the parent still, and move one joint at a time.")


def _rms(vectors: Floats) -> float:
    return float(np.sqrt(np.mean(np.sum(vectors**2, axis=1))))
