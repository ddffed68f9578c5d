"""Placement: the collider rests where the visual surface would."""

import numpy as np

from afb_dag.geometry.spatial.stable_poses import StablePose
from afb_dag.model.arrays import Floats
from afb_dag.model.measure import Measure
from afb_dag.simulation.engine import resting_depth_m
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.subject import Subject
from afb_dag.simulation.trials import Trial, carried, turn_deg

_TURNS = np.radians([0.5, 1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 25, 30])
_STILL = 0.002
"""At rest: slower than this many sizes per fall time."""


def settle(rig: Rig, pose: StablePose) -> None:
    """Put the item down in this pose, and run until it is still. A rolling or huge one is cut short."""
    subject = rig.subject
    rig.put_down(pose.world_from_item)
    size = subject.assembly.size_m
    fall_time = subject.fall_time_s
    quiet = 0

    def still() -> bool:
        nonlocal quiet
        speed = np.abs(rig.qvel[:3]).max() / size + np.abs(rig.qvel[3:]).max()
        quiet = quiet + 1 if speed * fall_time < _STILL else 0
        return quiet > 5

    rig.run(float(np.clip(4 * fall_time, 0.4, 1.5)), 0.01, still)


def placement(rig: Rig) -> Trial:
    subject = rig.subject
    pose = rig.subject.resting.home
    settle(rig, pose)
    motion = rig.motion()
    frames = rig.world_from_item(motion)
    centres = carried(frames, subject.inertial.centre_m)
    drift = np.linalg.norm(centres[:, :2], axis=1)
    tilt = turn_deg(frames @ np.linalg.inv(pose.world_from_item))
    lowest = centres[:, 2] + (frames[:, 2, :3] @ subject.resting.hull.vertices.T).min(axis=1)

    gap_limit = gap_limit_m(subject)
    tilt_limit = _tilt_limit_deg(subject, pose)
    drift_limit = None if tilt_limit is None else 1e3 * (gap_limit + pose.height_m * np.radians(tilt_limit))
    measures = (
        Measure("penetration_mm", -1e3 * lowest[-1], 0.0, 1e3 * gap_limit),
        Measure("tilt_deg", tilt[-1], 0.0, tilt_limit),
        Measure("drift_mm", 1e3 * drift[-1], 0.0, drift_limit and (subject.limits.drift_mm or drift_limit)),
    )
    note = "It rolls or topples at a touch, so tilt and drift are not judged." if tilt_limit is None else ""
    return Trial(measures, motion, {"penetration_mm": -1e3 * lowest, "tilt_deg": tilt, "drift_mm": 1e3 * drift}, note)


def gap_limit_m(subject: Subject) -> float:
    """How far the visual surface may be from the floor, either way, on a sound collider at rest."""
    if subject.limits.gap_mm is not None:
        return subject.limits.gap_mm / 1e3
    return subject.tolerance_m + resting_depth_m(subject.runtime) + subject.runtime.margin_mm / 1e3


def _tilt_limit_deg(subject: Subject, pose: StablePose) -> float | None:
    """The turn that lifts the centre of mass by the gap limit whichever way it goes, or at which it falls over."""
    if not pose.firm:
        return None
    if subject.limits.tilt_deg is not None:
        return subject.limits.tilt_deg
    rises: Floats = np.maximum.accumulate(pose.heights(_TURNS) - pose.height_m).min(axis=1)
    return float(np.degrees(_TURNS[np.argmax(rises >= min(gap_limit_m(subject), rises[-1]))]))
