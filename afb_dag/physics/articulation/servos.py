"""Position servos for a mechanism's joints, from what each has to carry and to move in any pose."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigvalsh

from afb_dag.model.arrays import Floats
from afb_dag.model.joints import Drive, Joint
from afb_dag.model.mass import Inertial
from afb_dag.model.settings.runtime import Runtime
from afb_dag.physics.articulation.dynamics import DIFFERENCE_STEP, body_velocities
from afb_dag.physics.articulation.kinematics import body_poses
from afb_dag.physics.articulation.linkage import Linkage

ALLOWED_SAG = {"revolute": float(np.radians(1.0)), "prismatic": 1e-3}
"""How far from its target a servo may hold its joint."""
LONG_STEP = {"revolute": 1.0, "prismatic": 0.2}
"""A servo that meets its effort limit still brakes in time after a step of this size."""
POSES = 200
"""So many seeded poses stand for all in the choice of gains, and start the search for the hardest."""
SAG_MARGIN = 2.5
"""A servo is this much stiffer than those poses ask, for the ones between them."""
HARDEST_MARGIN = 1.5
"""It is also this much stiffer than its hardest pose asks, springs included."""
LEAST_BANDWIDTH_RAD_S = 30.0
"""About 5 Hz, for a joint that gravity hardly loads."""
DAMPING_RATIO = 1.2
"""That of the slowest mode. The faster ones have more, since the damping is in proportion to the stiffness."""
LEAST_SPARE = 0.1
"""The share of its effort that a joint is taken to have left for braking, however heavy its load."""
LEAST_LAG_STEPS = 4
"""With the armature that keeps it from chattering, a servo that lags by so many steps is critically damped."""
_DIGITS = 3
"""Few, so that a signature outlasts another platform's rounding."""


@dataclass(frozen=True, eq=False)
class JointLoads:
    """By pose and by independent joint: `poses`, gravity's `weights`, what those could be were the base turned
    (`greatest_weights`) and the dry `frictions`. `masses` holds each pose's mass matrix.
    """

    poses: Floats
    weights: Floats
    greatest_weights: Floats
    frictions: Floats
    masses: Floats


def joint_loads(linkage: Linkage, inertials: Mapping[str, Inertial], gravity: float) -> JointLoads:
    """By virtual work, with the base held."""
    poses = sample_poses(linkage)
    count = len(linkage.drivers)
    weights, greatest, frictions = np.zeros((3, *poses.shape))
    masses = np.zeros((len(poses), count, count))
    motions: dict[str, dict[int, Floats]] = {name: {} for name in inertials}
    momenta: dict[str, dict[int, Floats]] = {name: {} for name in inertials}
    rates: dict[str, dict[int, Floats]] = {name: {} for name in linkage.joints}
    for index, driver in enumerate(linkage.drivers):
        nudged = poses + DIFFERENCE_STEP * np.outer([-1, 1], np.eye(count)[index])[:, None]
        q = linkage.solve_poses(nudged)
        placed = body_poses(linkage.scene, linkage.mechanism, q)
        for name in linkage.carried[driver]:
            body = inertials[name]
            velocity, spin = body_velocities(placed[name][0], placed[name][1], body.centre_m)
            motions[name][index] = np.hstack([velocity, spin])
            momenta[name][index] = np.hstack([body.mass_kg * velocity, spin @ body.inertia_kg_m2])
            weights[:, index] -= gravity * body.mass_kg * velocity[:, 2]
            greatest[:, index] += gravity * body.mass_kg * np.linalg.norm(velocity, axis=1)
        for name in linkage.moved[driver]:
            rates[name][index] = np.diff(q[name], axis=0).T / (2 * DIFFERENCE_STEP)
            frictions[:, index] += linkage.joints[name].friction * np.abs(rates[name][index][:, 0])
    for name, momentum in momenta.items():
        _add_products(masses, motions[name], momentum)
    for name, rate in rates.items():
        _add_products(masses, rate, {index: linkage.joints[name].armature * one for index, one in rate.items()})
    return JointLoads(poses, weights, greatest, frictions, masses)


def propose_servos(
    linkage: Linkage, loads: JointLoads, hardest: Floats, wanted: Collection[str], runtime: Runtime
) -> dict[str, Joint]:
    """The `wanted` independent joints, each with a servo. Its target is zero, so a control is the joint's position.

    `hardest` is the most that each independent joint has to hold, and no servo chatters under the `runtime`.
    """
    joints = [linkage.joints[name] for name in linkage.drivers]
    inertias = np.diagonal(loads.masses, axis1=1, axis2=2).max(axis=0)
    sags = np.array([ALLOWED_SAG[joint.kind] for joint in joints])
    sampled = SAG_MARGIN * (loads.greatest_weights + loads.frictions).max(axis=0)
    holding = np.maximum(sampled, HARDEST_MARGIN * (hardest + loads.frictions.max(axis=0))) / sags
    stiffnesses = np.maximum(holding, inertias * LEAST_BANDWIDTH_RAD_S**2)
    slowest_s = max(np.sqrt(eigvalsh(mass, np.diag(stiffnesses))[-1]) for mass in loads.masses)
    least_inertias = 1 / np.diagonal(np.linalg.pinv(loads.masses), axis1=1, axis2=2).max(axis=0)
    servos = {}
    for index, joint in enumerate(joints):
        if joint.name not in wanted:
            continue
        lag_s = 2 * DAMPING_RATIO * slowest_s
        armature = joint.armature
        if effort := joint.max_effort:
            spare = max(effort - np.abs(loads.weights[:, index]).max(), LEAST_SPARE * effort)
            step = min(LONG_STEP[joint.kind], np.ptp(linkage.ranges[joint.name]))
            lag_s = max(lag_s, np.sqrt(step * inertias[index] / spare / 2))
        if effort or not runtime.integrator.startswith("implicit"):
            # Any integrator takes a saturated force explicitly, and one step of it must not reverse the damper's.
            lag_s = max(lag_s, LEAST_LAG_STEPS * runtime.timestep_s)
            lacking = lag_s * stiffnesses[index] * runtime.timestep_s - least_inertias[index]
            armature += _rounded(max(lacking, 0.0))
        drive = Drive(_rounded(stiffnesses[index]), _rounded(lag_s * stiffnesses[index]), max_force=joint.max_effort)
        servos[joint.name] = replace(joint, drive=drive, armature=armature)
    return servos


def undriven_joints(linkage: Linkage, springs: Collection[str] = ()) -> list[str]:
    """The independent joints that can move, and that have no drive but `springs`, nor a follower or tendon with one."""
    # In a loop or a coupling, a spring is what closes an underactuated finger, and a servo would fight its motor.
    alone = {name for name in springs if linkage.moved.get(name) == [name]}
    driven = {name for name, joint in linkage.joints.items() if joint.drive and name not in alone}
    driven |= {name for tendon in linkage.mechanism.tendons if tendon.drive for name, _ in tendon.joints}
    return [name for name in linkage.drivers if linkage.legs(name) and driven.isdisjoint(linkage.moved[name])]


def sample_poses(linkage: Linkage) -> Floats:
    """The first is the rest pose. A limb is often stretched there, so many poses move only a few joints."""
    random = np.random.default_rng(0)
    lower, upper = np.array([linkage.ranges[name] for name in linkage.drivers]).T
    rest = np.array([linkage.rest[name] for name in linkage.drivers])
    anywhere = random.uniform(lower, upper, (POSES, len(rest)))
    moved = random.random((POSES, len(rest))) < np.linspace(0, 1, POSES)[:, None]
    return np.where(moved, anywhere, rest)


def _add_products(masses: Floats, motions: Mapping[int, Floats], momenta: Mapping[int, Floats]) -> None:
    """Add one body's share of the mass matrices. Each mapping goes by joint, and holds a row for each pose."""
    if joints := list(motions):
        first, second = (np.stack(list(each.values()), axis=1) for each in (motions, momenta))
        masses[np.ix_(range(len(masses)), joints, joints)] += first @ second.swapaxes(1, 2)


def _rounded(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")
