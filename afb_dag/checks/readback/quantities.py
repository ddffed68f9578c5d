"""An item as a table of named quantities, so that its records and its reopened files can be compared.

Each is independent of the choices that a format forces, such as the joint frame or the order of principal axes.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Protocol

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
_MOST_DIFFERENCES = 5
_MOST_NUMBERS_SHOWN = 9


class Comparable(Protocol):
    def matches(self, other: object) -> bool: ...


@dataclass(frozen=True, eq=False)
class Numbers:
    """Numbers that must agree to `PRECISION` of the largest of them, or of `scale` if that is larger.

    Those that have nothing to do with each other are compared `separately`, each to its own size.
    """

    values: ArrayLike
    scale: float = 0.0
    separately: bool = False

    def matches(self, other: object) -> bool:
        if not isinstance(other, Numbers) or np.size(self.values) != np.size(other.values):
            return False
        mine = np.ravel(self.values).astype(np.float64)
        theirs = np.ravel(other.values).astype(np.float64)
        sizes = np.where(np.isfinite(mine), np.abs(mine), 0.0)
        tolerance = PRECISION * np.maximum(sizes if self.separately else sizes.max(initial=0.0), self.scale)
        with np.errstate(invalid="ignore"):
            return bool(((mine == theirs) | (np.abs(mine - theirs) <= tolerance)).all())

    def __str__(self) -> str:
        return numbers(np.ravel(self.values)[:_MOST_NUMBERS_SHOWN], digits=7)


@dataclass(frozen=True)
class EntryDifference:
    """An entry in which a file is not as expected, with both values as text."""

    file: str
    label: str
    expected: str
    found: str

    @property
    def finding(self) -> Finding:
        """As a build reports it of a file that it has just written."""
        message = f"Reopened, {self.file} differs from the records in {self.label}."
        return Finding("read_back_differs", "error", message, OUR_FAULT, self.expected, self.found, self.file)


Value = str | Comparable
Table = dict[str, Value]
PRESENT = "present"


def tabulate(bodies: Sequence[Body], mechanism: Mechanism, reach_m: float) -> Table:
    """`reach_m` is the item's greatest distance from its origin, which sets the precision of every position."""
    poses = {None: np.eye(4)} | {body.name: body.item_from_body for body in bodies}
    table: Table = {label: value for body in bodies for label, value in _body(body, reach_m)}
    for joint in mechanism.joints:
        table[f"the {joint.kind} joint from {joint.parent or 'the world'} to {joint.child}"] = PRESENT
        if joint.kind != "fixed":
            table |= {f"{what} of the joint {joint.name}": value for what, value in _joint(joint, poses, reach_m)}
    anchors: dict[tuple[str, str], list[Floats]] = {}
    for loop in mechanism.loops:
        anchors.setdefault(loop.bodies, []).append(loop.anchor_m)
    for (first, second), points in anchors.items():
        table[f"the loop between {first} and {second}"] = Numbers(np.mean(points, axis=0), reach_m)
    for index, latch in enumerate(mechanism.latches):
        table[f"latch {index + 1}, on {latch.joint}"] = Numbers([latch.position, latch.engaged], 1.0)
    for index, tendon in enumerate(mechanism.tendons):
        joints, weights = zip(*tendon.joints, strict=True)
        table[f"tendon {index + 1}, on {', '.join(joints)}"] = Numbers(weights)
        table |= {f"{what} of tendon {index + 1}": value for what, value in _drive(tendon.drive, 1.0)}
    return table


def filters(pairs: Iterable[tuple[str, str]]) -> Table:
    return {f"the filter between {min(pair)} and {max(pair)}": PRESENT for pair in pairs}


def differences(expected: Table, found: Table, file: str) -> list[EntryDifference]:
    """The first few entries that differ, or that only one table has."""
    labels = [label for label in expected | found if not _agree(expected.get(label), found.get(label))]
    return [
        EntryDifference(file, label, str(expected.get(label, "none")), str(found.get(label, "none")))
        for label in labels[:_MOST_DIFFERENCES]
    ]


def _agree(expected: Value | None, found: Value | None) -> bool:
    if expected is None or isinstance(expected, str):
        return expected == found
    return expected.matches(found)


def _body(body: Body, reach_m: float) -> Iterator[tuple[str, Numbers]]:
    yield f"the position of {body.name}", Numbers(body.item_from_body[:3, 3], reach_m)
    yield f"the orientation of {body.name}", Numbers(body.item_from_body[:3, :3])
    if inertial := body.inertial:
        yield f"the mass of {body.name}", Numbers(inertial.mass_kg)
        yield f"the centre of mass of {body.name}", Numbers(inertial.centre_m, reach_m)
        yield f"the inertia of {body.name}", Numbers(inertial.inertia_kg_m2)
    for index, shape in enumerate(body.colliders):
        support = (convex_points(shape, segments=8) @ _DIRECTIONS.T).max(axis=0)
        yield f"collision shape {index} of {body.name}", Numbers(support, reach_m)


def _joint(joint: Joint, poses: Mapping[str | None, Floats], reach_m: float) -> Iterator[tuple[str, Numbers]]:
    frames = poses[joint.parent] @ joint.parent_from_joint, poses[joint.child] @ joint.child_from_joint
    yield "the anchor", Numbers([transform_points(side, (0, 0, 0)) for side in frames], reach_m)
    yield "the axis", Numbers([side[:3, :3] @ joint.axis for side in frames])
    yield from motion_values(joint, reach_m)
    for passive in ("friction", "damping", "armature"):
        yield f"the {passive}", Numbers(getattr(joint, passive))
    if joint.drive and (joint.drive.stiffness or joint.drive.damping):
        yield "the force limit", Numbers(min(joint.drive.max_force or np.inf, joint.max_effort or np.inf))
    if joint.mimic:
        yield (
            f"the coupling to {joint.mimic.joint}",
            Numbers([joint.mimic.multiplier, joint.mimic.offset], _travel(joint, reach_m)),
        )


def motion_values(joint: Joint, reach_m: float) -> Iterator[tuple[str, Numbers]]:
    """The limits and the drive."""
    yield "the limits", Numbers(joint.limits or (-np.inf, np.inf), _travel(joint, reach_m))
    yield from _drive(joint.drive, _travel(joint, reach_m))


def _travel(joint: Joint, reach_m: float) -> float:
    """The size that sets the precision of the joint's coordinate."""
    return reach_m if joint.kind == "prismatic" else 1.0


def _drive(drive: Drive | None, travel: float) -> Iterator[tuple[str, Numbers]]:
    """MuJoCo keeps the two targets only as the output that they cause at rest."""
    drive = drive or Drive(0.0, 0.0)
    output = drive.stiffness * drive.target + drive.damping * drive.target_velocity
    yield "the drive's stiffness", Numbers(drive.stiffness)
    yield "the drive's damping", Numbers(drive.damping)
    yield "the drive's target", Numbers(output, (drive.stiffness + drive.damping) * travel)
