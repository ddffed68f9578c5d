"""What the records predict for one independent joint, with its followers, while everything else is held."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.mass import Inertial
from afb_dag.model.settings.runtime import Tuning, added_to_joint
from afb_dag.physics.articulation.linkage import Leg, Linkage

DIFFERENCE_STEP = 1e-5
"""In radians or metres. Near the cube root of float64's precision, a central difference errs least."""
ROOTS_APART = 1e-4
"""Over the time simulated, roots this far apart change a response by no more than this share."""


@dataclass(frozen=True, eq=False)
class Reduced:
    """The equation `inertia q'' = load - damping q' - friction sign(q')` about one pose, in the driver's coordinate.

    `rates` say how fast each joint moves with the driver. `weight` is gravity's load, per unit of g, and
    `greatest_weight` what that would be in the worst orientation.
    """

    coordinates: Mapping[str, float]
    rates: Mapping[str, float]
    inertia: float
    damping: float
    friction: float
    weight: float
    greatest_weight: float


def reduce_to(
    linkage: Linkage, driver: str, at: float, inertials: Mapping[str, Inertial], tuning: Sequence[Tuning] = ()
) -> Reduced:
    """By virtual work, with central differences for the velocities."""
    legs = [Leg(driver, at + side * DIFFERENCE_STEP) for side in (-1, 1)]
    ends = [linkage.coordinates(leg, 1) for leg in legs]
    q = {name: np.array([end[name][-1] for end in ends]) for name in linkage.moved[driver]}
    rates = {name: float(np.diff(values)[0]) / (2 * DIFFERENCE_STEP) for name, values in q.items()}
    inertia = damping = friction = weight = greatest_weight = 0.0
    for name in linkage.carried[driver]:
        before, after = (linkage.pose(leg, 1, name)[-1] for leg in legs)
        body = inertials[name]
        velocity, spin = body_velocities(before, after, body.centre_m)
        inertia += float(body.mass_kg * velocity @ velocity + spin @ body.inertia_kg_m2 @ spin)
        weight -= body.mass_kg * velocity[2]
        greatest_weight += body.mass_kg * float(np.linalg.norm(velocity))
    for name, rate in rates.items():
        joint = linkage.joints[name]
        added_damping, added_armature = added_to_joint(tuning, name, joint.kind)
        inertia += rate**2 * (joint.armature + added_armature)
        damping += rate**2 * (joint.damping + added_damping)
        friction += abs(rate) * joint.friction
    coordinates = linkage.rest | {name: float(values.mean()) for name, values in q.items()}
    return Reduced(coordinates, rates, float(inertia), damping, friction, float(weight), greatest_weight)


def body_velocities(before: Floats, after: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """The velocity of a body's centre, and its spin in its own frame, from poses a `DIFFERENCE_STEP` to either side."""
    velocity = (after - before)[..., :3, :] @ [*centre, 1.0] / (2 * DIFFERENCE_STEP)
    turn = before[..., :3, :3].swapaxes(-1, -2) @ after[..., :3, :3]
    return velocity, (turn - turn.swapaxes(-1, -2))[..., [2, 0, 1], [1, 2, 0]] / (4 * DIFFERENCE_STEP)


def step_response(inertia: float, damping: float, stiffness: float, load: float, times: Floats) -> Floats:
    """The solution of `inertia x'' + damping x' + stiffness x = load` from rest at zero."""
    decay = damping / inertia
    spring = stiffness / inertia
    # The general formula is a limit where a root is zero or the two coincide, so the roots are kept a little apart.
    apart = ROOTS_APART / times.max()
    spread = np.sqrt(complex(decay**2 - 4 * spring))
    fast = -(decay + (spread if abs(spread) > apart else apart)) / 2
    slow = spring / fast if abs(spread) > apart else fast + apart

    def integral(root: complex) -> Floats:
        return np.asarray(np.expm1(root * times) / root) if root else times

    return np.asarray(load / inertia * np.real((integral(slow) - integral(fast)) / (slow - fast)))
