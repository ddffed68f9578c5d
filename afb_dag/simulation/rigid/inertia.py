"""Wrench and pendulum: the saved model moves as the recorded mass, centre and inertia say that it must."""

import numpy as np

from afb_dag.geometry.frames import frame, transform_points, unit
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.model.arrays import Floats
from afb_dag.model.measure import Measure
from afb_dag.model.settings.tasks import PendulumSetup
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.staging import Guide, Staging
from afb_dag.simulation.trials import FINE_SAMPLE_S, Trial, point_track, turn_deg

_WRENCH_S = 0.1
"""The length of the run that is filmed. The measures come from single steps."""
_SIZES_PER_S2 = 0.01
"""The test acceleration: far from any limit of the engine, whatever the item weighs."""
_SHORTEST_ARM = 0.01
"""Of the size. A hinge nearer to the centre of mass gives a period too long to time."""
_PERIODS = 2.3
"""Three crossings take a period and a quarter, and the saved model's may be nearly twice the predicted one."""
_SAMPLES_PER_PERIOD = 80
"""A crossing that is interpolated between these is off by far less than the limit on the period."""
_MEAN_ITERATIONS = 5
"""The arithmetic-geometric mean doubles its digits with each."""


def wrench(rig: Rig) -> Trial:
    """Without gravity or contact, apply three forces at the recorded centre and three torques, each for one step.

    The loads are scaled by the root of the recorded mass matrix, so the six responses must form the identity.
    """
    specimen = rig.specimen
    inertial = rig.specimen.inertial
    moments, axes = np.linalg.eigh(inertial.inertia_kg_m2)
    root = np.zeros((6, 6))
    root[:3, :3] = np.sqrt(inertial.mass_kg) * np.eye(3)
    root[3:, 3:] = axes * np.sqrt(np.abs(moments))
    size = specimen.assembly.size_m
    aloft = frame(position=2 * size * -DOWN - inertial.centre_m)
    scale = _SIZES_PER_S2 * size * np.sqrt(inertial.mass_kg)
    with rig.gravity(np.zeros(3)):
        responses = root.T @ np.array([_acceleration(rig, aloft, scale * load) for load in root.T]).T / scale
        rig.reset(aloft)
        force = inertial.mass_kg * size / _WRENCH_S**2 * np.array([1.0, 0.0, 0.0])
        torque = axes[:, 2] * moments[2] * 2 / _WRENCH_S**2
        rig.run(_WRENCH_S, FINE_SAMPLE_S, lambda: _load_centre(rig, force, torque))
    motion = rig.motion()
    frames = rig.world_from_item(motion)
    limit = specimen.limits.inertia_error
    measures = (
        Measure(
            "mass_kg", inertial.mass_kg * 3 / np.trace(responses[:3, :3]), inertial.mass_kg, limit * inertial.mass_kg
        ),
        Measure("response_error", float(np.linalg.norm(responses - np.eye(6), 2)), 0.0, limit),
    )
    share = (motion.times_s / _WRENCH_S) ** 2
    columns = {
        "travel_mm": 1e3 * point_track(frames, inertial.centre_m)[:, 0],
        "predicted_travel_mm": 1e3 * size / 2 * share,
        "turn_deg": turn_deg(frames),
        "predicted_turn_deg": np.degrees(share),
    }
    return Trial(measures, motion, columns)


def _load_centre(rig: Rig, force: Floats, torque: Floats) -> None:
    rig.apply(force, transform_points(rig.pose(), rig.specimen.inertial.centre_m), torque)


def _acceleration(rig: Rig, start: Floats, load: Floats) -> Floats:
    """The linear acceleration of the recorded centre, and the angular one."""
    rig.reset(start)
    timestep = rig.world.timestep_s
    rig.run(timestep, timestep, lambda: _load_centre(rig, load[:3], load[3:]))
    return rig.velocity(rig.specimen.inertial.centre_m) / timestep


def pendulum(specimen: Specimen, setup: PendulumSetup, duration_s: float | None = None) -> Trial:
    """Hang the item on a level hinge. The period is 2π √(I / (m g d)), lengthened by the amplitude."""
    inertial = specimen.inertial
    amplitude = np.radians(setup.amplitude_deg)
    pivot, axis = _hinge(specimen, setup)
    arm = inertial.centre_m - pivot
    arm -= (arm @ axis) * axis
    length = float(np.linalg.norm(arm))
    if length < _SHORTEST_ARM * specimen.assembly.size_m:
        return Trial(fault="The hinge passes through the centre of mass, so the item does not swing.")
    moment = float(axis @ inertial.inertia_kg_m2 @ axis) + inertial.mass_kg * length**2
    predicted = 2 * np.pi * np.sqrt(moment / (inertial.mass_kg * GRAVITY * length)) * lengthening(amplitude)

    rig = _hung(specimen, pivot, axis, unit(arm), amplitude)
    rig.run(duration_s or _PERIODS * predicted, predicted / _SAMPLES_PER_PERIOD)
    motion = rig.motion()
    times = motion.times_s
    turns = rig.world_from_item(motion)
    angles = np.arctan2(turns[:, 0, 2], turns[:, 0, 0])
    before = np.flatnonzero(angles[:-1] * angles[1:] < 0)
    crossings = times[before] - angles[before] * np.diff(times)[before] / np.diff(angles)[before]
    # Two crossings apart is one period even where a misplaced centre makes the swing lopsided.
    period = crossings[2] - crossings[0] if len(crossings) > 2 else np.inf
    measures = (
        Measure("period_s", period, predicted, specimen.limits.inertia_error * predicted),
        Measure("pivot_distance_mm", 1e3 * length, None),
    )
    return Trial(measures, motion, {"angle_deg": np.degrees(angles)})


def lengthening(amplitude_rad: float) -> float:
    """The exact factor is one over the arithmetic-geometric mean of 1 and the cosine of half the amplitude."""
    low = np.cos(amplitude_rad / 2)
    high = 1.0
    for _ in range(_MEAN_ITERATIONS):
        low, high = np.sqrt(low * high), (low + high) / 2
    return float(1 / high)


def _hinge(specimen: Specimen, setup: PendulumSetup) -> tuple[Floats, Floats]:
    item_from_authored = specimen.physics.scene.item_from_authored
    axis = unit(item_from_authored[:3, :3] @ setup.axis)
    if setup.pivot_m is not None:
        return transform_points(item_from_authored, setup.pivot_m), axis
    offsets = specimen.resting.hull.vertices
    return specimen.inertial.centre_m + offsets[np.linalg.norm(np.cross(offsets, axis), axis=1).argmax()], axis


def _hung(specimen: Specimen, pivot: Floats, axis: Floats, toward_centre: Floats, angle_rad: float) -> Rig:
    """The hinge runs along Y through the world's origin, with the centre of mass under it before it is turned."""
    rotation = np.array([np.cross(toward_centre, axis), axis, -toward_centre])
    guide = Guide(frame(rotation, -rotation @ pivot), "revolute", np.eye(3)[1:2])
    rig = Rig.staged(specimen, Staging(specimen.assembly.bodies, locked=True, base=guide))
    rig.world.set_position(guide.joints[0], angle_rad)
    return rig
