"""Rest, placement and drop: the item stays where its visual surface would, and lands without harm."""

import numpy as np

from afb_dag.geometry.spatial.stable_poses import DOWN, StablePose
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import exported_inertial
from afb_dag.model.measure import Measure
from afb_dag.model.settings.tasks import DropSetup
from afb_dag.physics.articulation.kinematics import all_coordinates, roots
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.staging import Floor, Guide, Staging
from afb_dag.simulation.trials import FINE_SAMPLE_S, SAMPLE_S, Trial, point_track, turn_deg
from afb_dag.simulation.world import World

_TURNS = np.radians([0.5, 1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 25, 30])
_STILL = 0.002
"""At rest: slower than this many sizes per fall time."""
_REST_S = 0.3
"""An unstable drive diverges, and an overlap is thrown apart, well within this."""
_SETTLING_FALLS = 4
_SETTLING_S = (0.4, 30.0)
"""An item topples within a few fall times. The upper bound is reached only at a size of 550 m."""
_QUIET_SAMPLES = 5
_QUIET_FALLS = 0.125
"""An item is still for a moment as it rocks, and a large one as it starts to topple. Rest lasts longer than both."""
_RECOVERY_S = 0.1
"""The least time after a bounce in which a sunk item must come up again."""
_BOUNCE_M = 0.1
"""The item lands at 1.4 m/s, far above the speed under which an engine lets nothing bounce."""
_IMPACT_SAMPLE_S = 0.004
"""Shorter than a contact, so that the energy of the impact is seen."""


def settle(rig: Rig, pose: StablePose) -> None:
    """Put the item down in this pose, and run until it is still. A rolling one is cut short."""
    specimen = rig.specimen
    rig.put_down(pose.world_from_item)
    size = specimen.assembly.size_m
    fall_time = specimen.fall_time_s
    quiet = 0

    def still() -> bool:
        nonlocal quiet
        velocity = np.abs(rig.velocity())
        speed = velocity[:3].max() / size + velocity[3:].max()
        quiet = quiet + 1 if speed * fall_time < _STILL else 0
        return quiet > max(_QUIET_SAMPLES, _QUIET_FALLS * fall_time / FINE_SAMPLE_S)

    rig.run(float(np.clip(_SETTLING_FALLS * fall_time, *_SETTLING_S)), FINE_SAMPLE_S, still)


def placement(rig: Rig) -> Trial:
    specimen = rig.specimen
    pose = rig.specimen.resting.home
    settle(rig, pose)
    motion = rig.motion()
    frames = rig.world_from_item(motion)
    centres = point_track(frames, specimen.inertial.centre_m)
    drift = np.linalg.norm(centres[:, :2], axis=1)
    tilt = turn_deg(frames @ np.linalg.inv(pose.world_from_item))
    lowest = centres[:, 2] + (frames[:, 2, :3] @ specimen.resting.hull.vertices.T).min(axis=1)

    gap_limit = gap_limit_m(specimen)
    tilt_limit = _tilt_limit_deg(specimen, pose)
    drift_limit = None
    if tilt_limit is not None:
        drift_limit = specimen.limits.drift_mm or 1e3 * (gap_limit + pose.height_m * np.radians(tilt_limit))
    measures = (
        Measure("penetration_mm", -1e3 * lowest[-1], 0.0, 1e3 * gap_limit),
        Measure("tilt_deg", tilt[-1], 0.0, tilt_limit),
        Measure("drift_mm", 1e3 * drift[-1], 0.0, drift_limit),
    )
    note = "It rolls or topples at a touch, so tilt and drift are not judged." if tilt_limit is None else ""
    return Trial(measures, motion, {"penetration_mm": -1e3 * lowest, "tilt_deg": tilt, "drift_mm": 1e3 * drift}, note)


def gap_limit_m(specimen: Specimen) -> float:
    """How far the visual surface may be from the floor, either way, on a sound collider at rest."""
    if specimen.limits.gap_mm is not None:
        return specimen.limits.gap_mm / 1e3
    return specimen.tolerance_m + specimen.resting_depth_m + specimen.standoff_m + specimen.engine.margin_m


def _tilt_limit_deg(specimen: Specimen, pose: StablePose) -> float | None:
    """The turn that lifts the centre of mass by the gap limit whichever way it goes, or at which it falls over."""
    if not pose.firm:
        return None
    if specimen.limits.tilt_deg is not None:
        return specimen.limits.tilt_deg
    rises: Floats = np.maximum.accumulate(pose.heights(_TURNS) - pose.height_m).min(axis=1)
    return float(np.degrees(_TURNS[np.argmax(rises >= min(gap_limit_m(specimen), rises[-1]))]))


def drop(rig: Rig, setup: DropSetup, duration_s: float | None = None) -> Trial:
    """Contacts have a time scale of their own, so the height does not grow with the item."""
    specimen = rig.specimen
    height = setup.height_mm / 1e3
    fall_s = np.sqrt(2 * height / GRAVITY)
    rig.put_down(specimen.resting.home.world_from_item, height)
    recovery_s = max(_RECOVERY_S, specimen.settling_s)
    kinetic = []
    rig.run(duration_s or 2 * fall_s + recovery_s, _IMPACT_SAMPLE_S, lambda: kinetic.append(_kinetic_j_kg(rig)))
    kinetic.append(_kinetic_j_kg(rig))
    motion = rig.motion()
    frames = rig.world_from_item(motion)
    centre_z = point_track(frames, specimen.inertial.centre_m)[:, 2]
    heights = centre_z - centre_z[0] + height

    last = frames[-len(frames) // 8 :]
    sunk = -((last[:, 2, :3] @ rig.collider.vertices.T).min(axis=1) + last[:, 2, 3]).max()
    energy = (heights + np.array(kinetic) / GRAVITY) / height
    rising = np.flatnonzero(np.diff(heights) > 0)
    rebound = max(heights[rising[0] :].max(), 0.0) if len(rising) else 0.0
    measures: tuple[Measure, ...] = (
        Measure("energy_gain", max(energy.max() - 1, 0.0), 0.0, specimen.limits.energy_gain),
        Measure("sunk_mm", 1e3 * max(sunk, 0.0), 0.0, 1e3 * (height / 4 + specimen.resting_depth_m)),
        Measure("rebound_mm", 1e3 * rebound, 1e3 * height * specimen.restitution**2),
    )
    note = "MuJoCo has no restitution coefficient, so the rebound is measured but not judged."
    if specimen.engine.has_restitution:
        measures = (*measures, _restitution(specimen))
        note = "A free item may turn as it lands, so its restitution is judged in a second drop, on a vertical guide."
    return Trial(measures, motion, {"height_mm": 1e3 * heights, "energy": energy}, note)


def _kinetic_j_kg(rig: Rig) -> float:
    inertial = rig.specimen.inertial
    velocity = rig.velocity(inertial.centre_m)
    spin = velocity[3:] @ rig.pose()[:3, :3]
    return float(velocity[:3] @ velocity[:3] + spin @ inertial.inertia_kg_m2 @ spin / inertial.mass_kg) / 2


def _restitution(specimen: Specimen) -> Measure:
    """The ratio of the speeds after and before the impact, against the range that the item's parts have."""
    guide = Guide(specimen.resting.home.world_from_item, "prismatic", -DOWN[None])
    world = specimen.engine.world(Staging(specimen.assembly.bodies, locked=True, base=guide, floor=Floor()))
    (joint,) = guide.joints
    world.set_position(joint, _BOUNCE_M - world.lowest_m())
    speeds = []
    for _ in range(world.steps(np.sqrt(2 * _BOUNCE_M / GRAVITY) + _RECOVERY_S)):
        world.advance(1)
        speeds.append(world.speed(joint))
    stated = [contact.restitution for contact in specimen.contacts]
    limit = (max(stated) - min(stated)) / 2 + specimen.limits.restitution_error
    return Measure("restitution", max(*speeds, 0.0) / -min(speeds), (max(stated) + min(stated)) / 2, limit)


def _within_limits(specimen: Specimen, world: World) -> World:
    """A robot's limits may exclude its reference pose, and a stop that starts far overrun throws the robot apart."""
    mechanism = specimen.physics.mechanism
    leaders = [joint for joint in mechanism.joints if not joint.mimic]
    start = {joint.name: min(max(0.0, joint.limits[0]), joint.limits[1]) for joint in leaders if joint.limits}
    for name, position in all_coordinates(mechanism, start).items():
        if position:
            world.set_position(name, float(position))
    return world


def rest(specimen: Specimen) -> Trial:
    """Loose bodies get a floor under the lowest of them. Bodies that start inside each other are thrown apart."""
    staging = Staging()
    if any(roots(specimen.physics.scene, specimen.physics.mechanism).values()):
        lowest_m = _within_limits(specimen, specimen.engine.world(Staging(floor=Floor()))).lowest_m()
        staging = Staging(floor=Floor(height_m=lowest_m))
    rig = Rig.staged(specimen, staging)

    depth, place = _within_limits(specimen, rig.world).deepest_contact()
    rig.reset()
    _within_limits(specimen, rig.world)
    rig.run(_REST_S, SAMPLE_S)
    motion = rig.motion()
    masses = specimen.physics.masses.bodies
    tracks = [
        point_track(motion.poses[:, rig.world.bodies.index(name)], exported_inertial(masses, body).centre_m)
        for body, name in specimen.model.body_names.items()
    ]
    centres = np.stack(tracks, axis=1)
    moved = np.linalg.norm(centres - centres[0], axis=2).max(axis=1)
    tolerance = 2 * max(collider.tolerance_m for collider in specimen.physics.colliders.values())
    measures = (
        Measure("overlap_mm", 1e3 * depth, 0.0, 1e3 * tolerance),
        Measure("travel_mm", 1e3 * moved[-1], None),
    )
    return Trial(measures, motion, {"travel_mm": 1e3 * moved}, place=place)
