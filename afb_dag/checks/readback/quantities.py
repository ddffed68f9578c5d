"""An item as a table of named quantities, so that its records and its reopened files can be compared.

Each is independent of the choices that a format forces, such as the joint frame or the order of principal axes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import OUR_FAULT
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive, Joint, Mechanism
from afb_dag.model.markup import numbers
from afb_dag.model.scene import Body

PRECISION = 4e-6
"""USD and MuJoCo keep float32, and a value passes through a few products on its way back."""
_DIRECTIONS = np.array([signs for signs in product((-1.0, 0.0, 1.0), repeat=3) if any(signs)])
_MOST_FINDINGS = 5


@dataclass(frozen=True, eq=False)
class Quantity:
    """Numbers that must agree to `PRECISION` of the largest of them, or of `scale` if that is larger."""

    values: ArrayLike
    scale: float = 0.0

    def matches(self, other: "Quantity") -> bool:
        mine = np.ravel(self.values).astype(np.float64)
        theirs = np.ravel(other.values).astype(np.float64)
        if len(mine) != len(theirs):
            return False
        tolerance = PRECISION * np.abs(mine[np.isfinite(mine)]).max(initial=self.scale)
        unequal = mine != theirs
        return bool((np.abs(mine[unequal] - theirs[unequal]) <= tolerance).all())

    def __str__(self) -> str:
        return numbers(np.ravel(self.values)[:9], digits=7)


Table = dict[str, Quantity]
PRESENT = Quantity(1)


def tabulate(bodies: Sequence[Body], mechanism: Mechanism, reach_m: float) -> Table:
    """`reach_m` is the item's greatest distance from its origin, which sets the precision of every position."""
    poses = {None: np.eye(4)} | {body.name: body.item_from_body for body in bodies}
    table = {label: value for body in bodies for label, value in _body(body, reach_m)}
    for joint in mechanism.joints:
        table[f"the {joint.kind} joint from {joint.parent or 'the world'} to {joint.child}"] = PRESENT
        if joint.kind != "fixed":
            table |= {f"{what} of the joint {joint.name}": value for what, value in _joint(joint, poses, reach_m)}
    anchors: dict[tuple[str, str], list[Floats]] = {}
    for loop in mechanism.loops:
        anchors.setdefault(loop.bodies, []).append(loop.anchor_m)
    for (first, second), points in anchors.items():
        table[f"the loop between {first} and {second}"] = Quantity(np.mean(points, axis=0), reach_m)
    for index, latch in enumerate(mechanism.latches):
        table[f"latch {index + 1}, on {latch.joint}"] = Quantity([latch.position, latch.engaged], 1.0)
    for index, tendon in enumerate(mechanism.tendons):
        joints, weights = zip(*tendon.joints, strict=True)
        table[f"tendon {index + 1}, on {', '.join(joints)}"] = Quantity(weights)
        table |= {f"{what} of tendon {index + 1}": value for what, value in _drive(tendon.drive, 1.0)}
    return table


def differences(expected: Table, found: Table, file: str) -> list[Finding]:
    labels = [
        label
        for label in expected | found
        if label not in expected or label not in found or not expected[label].matches(found[label])
    ]
    return [
        Finding(
            "read_back_differs",
            "error",
            f"Reopened, {file} differs from the records in {label}.",
            OUR_FAULT,
            expected=str(expected.get(label, "none")),
            actual=str(found.get(label, "none")),
            place=file,
        )
        for label in labels[:_MOST_FINDINGS]
    ]


def _body(body: Body, reach_m: float) -> Iterator[tuple[str, Quantity]]:
    yield f"the position of {body.name}", Quantity(body.item_from_body[:3, 3], reach_m)
    yield f"the orientation of {body.name}", Quantity(body.item_from_body[:3, :3])
    if inertial := body.inertial:
        yield f"the mass of {body.name}", Quantity(inertial.mass_kg)
        yield f"the centre of mass of {body.name}", Quantity(inertial.centre_m, reach_m)
        yield f"the inertia of {body.name}", Quantity(inertial.inertia_kg_m2)
    for index, shape in enumerate(body.colliders):
        support = (convex_points(shape, segments=8) @ _DIRECTIONS.T).max(axis=0)
        yield f"collision shape {index} of {body.name}", Quantity(support, reach_m)


def _joint(joint: Joint, poses: Mapping[str | None, Floats], reach_m: float) -> Iterator[tuple[str, Quantity]]:
    frames = poses[joint.parent] @ joint.parent_from_joint, poses[joint.child] @ joint.child_from_joint
    yield "the anchor", Quantity([transform_points(side, (0, 0, 0)) for side in frames], reach_m)
    yield "the axis", Quantity([side[:3, :3] @ joint.axis for side in frames])
    travel = reach_m if joint.kind == "prismatic" else 1.0
    yield "the limits", Quantity(joint.limits or (-np.inf, np.inf), travel)
    for passive in ("friction", "damping", "armature"):
        yield f"the {passive}", Quantity(getattr(joint, passive))
    yield from _drive(joint.drive, travel)
    if joint.drive and (joint.drive.stiffness or joint.drive.damping):
        yield "the force limit", Quantity(min(joint.drive.max_force or np.inf, joint.max_effort or np.inf))
    if joint.mimic:
        yield f"the coupling to {joint.mimic.joint}", Quantity([joint.mimic.multiplier, joint.mimic.offset], travel)


def _drive(drive: Drive | None, travel: float) -> Iterator[tuple[str, Quantity]]:
    """MuJoCo keeps the two targets only as the output that they cause at rest."""
    drive = drive or Drive(0.0, 0.0)
    output = drive.stiffness * drive.target + drive.damping * drive.target_velocity
    yield "the drive's stiffness", Quantity(drive.stiffness)
    yield "the drive's damping", Quantity(drive.damping)
    yield "the drive's target", Quantity(output, (drive.stiffness + drive.damping) * travel)
