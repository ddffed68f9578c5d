"""Slide, push and incline: the item gives way at the load that its friction and its support predict."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from afb_dag.geometry.frames import frame, rotation_about, transform_points
from afb_dag.geometry.spatial.stable_poses import DOWN, ROCKING_RAD
from afb_dag.model.measure import Measure
from afb_dag.model.settings.tasks import PushSetup
from afb_dag.simulation.engine import GRAVITY, combined_friction
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.rigid.floor import settle
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.staging import Guide, Staging
from afb_dag.simulation.trials import FINE_SAMPLE_S, SAMPLE_S, Trial, point_track, turn_deg

_RESOLUTION = 0.01
"""Of a load, as a share of the weight."""
_OVERPULL = 1.25
"""The pull over the friction: enough to slide where the saved friction is somewhat higher than the record's."""
_SLIDE_S = 0.12
"""Long enough for the start of the contact to vanish in the impulses."""
_HOLD_FALLS = 8
_HOLD_S = (0.8, 8.0)
"""A load just over the least one takes several fall times to move the item visibly."""
_RAMP = np.sin(np.linspace(0, np.pi / 2, 30, endpoint=False))
_RAMP_FALLS = 2
"""The load rises in these shares, over this many fall times. A sudden one rocks the item, and breaks contacts loose."""
_EXTRA_LOAD = 0.2
"""The search reaches this far beyond twice the friction, so that it has a range even on ice."""
_LEAST_HEIGHT_M = 1e-9
"""A push at the floor tips nothing, and must not divide by zero."""


def slide(specimen: Specimen) -> Trial:
    """Drag the item, kept from turning so that no shape tips or rolls. Its friction is a ratio of two impulses."""
    friction, spread = _friction(specimen)
    static, static_spread = _friction(specimen, starting=True)
    pull = _OVERPULL * (static + static_spread) + 2 * _RESOLUTION
    guide = Guide(specimen.resting.home.world_from_item, "prismatic", np.eye(3))
    staging = Staging(specimen.assembly.bodies, locked=True, base=guide, floor=specimen.floor())
    rig = Rig.staged(specimen, staging)
    forward, _, upward = guide.joints
    height = specimen.standoff_m - rig.world.lowest_m()
    duration = max(_SLIDE_S, specimen.settling_s)

    def pulled(rig: Rig, load: float) -> float:
        """The acceleration, as a share of gravity."""
        rig.reset()
        rig.world.set_position(upward, height)
        if specimen.other_engine:
            # Its shapes may have a margin, from which the item must first settle.
            rig.world.advance(rig.world.steps(duration))
        with rig.gravity(GRAVITY * np.array([load, 0.0, -1.0])):
            rig.run(duration, FINE_SAMPLE_S)
        return rig.world.speed(forward) / (GRAVITY * rig.time_s)

    def judged(quantity: str, measured: float, predicted: float, spread: float) -> Measure:
        return Measure(quantity, measured, predicted, spread + specimen.limits.friction_error * predicted + _RESOLUTION)

    starting = []
    if specimen.engine.has_static_friction:
        sticking = Rig.staged(specimen, replace(staging, breakaway=True))
        least = _least_load(lambda load: pulled(sticking, load) > _RESOLUTION / 2, 2 * pull)
        starting.append(judged("static_friction", least, static, static_spread))
    measured = (pull - pulled(rig, pull)) / max(1 + rig.world.speed(upward) / (GRAVITY * rig.time_s), _RESOLUTION)
    motion = rig.motion()
    columns = {
        "travel_mm": 1e3 * (motion.poses[:, rig.root, 0, 3] - motion.poses[0, rig.root, 0, 3]),
        "predicted_travel_mm": 1e3 * (pull - friction) * GRAVITY * motion.times_s**2 / 2,
    }
    return Trial((judged("friction", measured, friction, spread), *starting), motion, columns)


def push(rig: Rig, setup: PushSetup) -> Trial:
    """The least horizontal force that moves the item, as a share of its weight."""
    pose = rig.specimen.resting.home
    height = pose.height_m if setup.height_mm is None else setup.height_mm / 1e3
    point = rig.specimen.inertial.centre_m + (pose.height_m - height) * pose.down
    weight = rig.specimen.inertial.mass_kg * GRAVITY

    def hold(load: float, duration_s: float, moved: Callable[[], bool]) -> None:
        def before() -> bool:
            rig.apply(load * weight * pose.weakest[0], transform_points(rig.pose(), point))
            return moved()

        rig.run(duration_s, SAMPLE_S, before)

    trial = _breakaway(rig, hold, height)
    ratio = trial.measures[0]
    force = Measure("force_n", ratio.measured * weight, (ratio.predicted or 0.0) * weight)
    return replace(trial, measures=(ratio, force))


def incline(rig: Rig) -> Trial:
    """The least slope that moves the item. Gravity is tilted, and the pictures are turned to match."""
    downhill = rig.specimen.resting.home.weakest[0]

    def hold(load: float, duration_s: float, moved: Callable[[], bool]) -> None:
        with rig.gravity(GRAVITY * (DOWN + load * downhill) / np.hypot(1, load)):
            rig.run(duration_s, SAMPLE_S, moved)

    trial = _breakaway(rig, hold, rig.specimen.resting.home.height_m)
    ratio = trial.measures[0]
    angles = np.degrees(np.arctan([ratio.measured, ratio.predicted or 0.0]))
    slope = frame(rotation_about(np.cross(downhill, DOWN), np.radians(angles[0])))
    motion = replace(trial.motion, poses=slope @ trial.motion.poses) if trial.motion else None
    return replace(trial, measures=(ratio, Measure("angle_deg", *angles)), motion=motion)


def _friction(specimen: Specimen, starting: bool = False) -> tuple[float, float]:
    """The middle and half the width of the range that its bearing parts have against the floor, in its engine."""
    values = [*(contact.dynamic_friction for contact in specimen.bearing), *specimen.source_frictions]
    if starting and specimen.engine.has_static_friction:
        values = [contact.static_friction for contact in specimen.bearing]
    elif not specimen.other_engine:
        values = [combined_friction(specimen.runtime, own, specimen.runtime.floor_friction) for own in values]
    return (max(values) + min(values)) / 2, (max(values) - min(values)) / 2


def _least_load(gives_way: Callable[[float], bool], high: float) -> float:
    low = 0.0
    while high - low > _RESOLUTION / 4:
        middle = (low + high) / 2
        if gives_way(middle):
            high = middle
        else:
            low = middle
    return high


def _breakaway(rig: Rig, hold: Callable[[float, float, Callable[[], bool]], None], height_m: float) -> Trial:
    """Bisect for the ratio of sideways to downward load at which the item slides or tips, whichever comes first."""
    specimen = rig.specimen
    centre = rig.specimen.inertial.centre_m
    settle(rig, specimen.resting.home)
    rest = rig.pose()
    duration = float(np.clip(_HOLD_FALLS * specimen.fall_time_s, *_HOLD_S))
    # Farther than rocking goes, and than a load just under the resolution would take it. Creep is slower still.
    far = _RESOLUTION / 2 * GRAVITY * duration**2 / 2 + ROCKING_RAD * specimen.resting.home.height_m

    def tipped() -> bool:
        return bool((rig.pose()[2, :3] @ rest[2, :3]) < np.cos(2 * ROCKING_RAD))

    def moved() -> bool:
        return tipped() or bool(np.linalg.norm(transform_points(rig.pose() - rest, centre)) > 2 * far)

    def gives_way(load: float) -> bool:
        rig.reset(rest)
        for share in _RAMP:
            hold(share * load, _RAMP_FALLS * specimen.fall_time_s / len(_RAMP), moved)
        hold(load, duration, moved)
        return moved()

    friction, spread = _friction(specimen, starting=True)
    tipping = specimen.resting.home.weakest[1] / max(height_m, _LEAST_HEIGHT_M)
    high = _least_load(gives_way, 2 * (friction + spread) + _EXTRA_LOAD)
    gives_way(high)

    predicted = min(friction, tipping)
    tipping_error = specimen.tolerance_m / max(height_m, _LEAST_HEIGHT_M)
    limit = (
        specimen.limits.friction_error * predicted
        + 2 * _RESOLUTION
        + max(spread, predicted - (tipping - tipping_error))
    )
    motion = rig.motion()
    frames = rig.world_from_item(motion)
    travel = np.linalg.norm(point_track(frames - rest, centre), axis=1)
    columns = {"travel_mm": 1e3 * travel, "tilt_deg": turn_deg(frames @ np.linalg.inv(rest))}
    did = "holds"
    if moved():
        did = "tips" if tipped() else "slides"
    note = f"It {did}; {'tipping' if tipping < friction else 'sliding'} is predicted."
    return Trial((Measure("load_ratio", high, predicted, limit),), motion, columns, note)
