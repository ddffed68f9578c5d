"""What a reviewer signs for a mechanism: one claim per joint, latch, loop and tendon, and one for its fittings."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from afb_dag.model.bindings import combined_checksum
from afb_dag.model.claims import Claim
from afb_dag.model.joints import Joint, Latch, Loop, Mechanism, Tendon
from afb_dag.model.plain import to_plain
from afb_dag.model.scene import Scene
from afb_dag.model.wording import point_text, vector_text
from afb_dag.physics.articulation.kinematics import joint_line
from afb_dag.physics.articulation.wording import coordinate_text, range_text

SERVO_METHOD = " + auto_drive"
FITTINGS = "source/fittings"
"""The subject of their claim, which no joint can share."""


def mechanism_claims(
    scene: Scene,
    mechanism: Mechanism,
    checksums: Mapping[str, str],
    evidence: Mapping[str, Mapping[str, str]],
    from_motion: Collection[str] = (),
) -> tuple[Claim, ...]:
    """Each claim rests on the geometry `checksums` of the bodies that it joins. `evidence` goes by its subject."""
    joints = {joint.name: joint for joint in mechanism.joints}

    def claim(record: Joint | Latch | Loop | Tendon, summary: str, method: str, bodies: Iterable[str | None]) -> Claim:
        checksum = combined_checksum([checksums[body] for body in bodies if body and body in checksums])
        return Claim("joint", record.name, summary, method, to_plain(record), checksum, evidence.get(record.name, {}))

    claims = [
        claim(
            joint,
            _summary(scene, joint),
            "from_motion" if joint.name in from_motion else joint.origin,
            (joint.parent, joint.child),
        )
        for joint in mechanism.joints
    ]
    for latch in mechanism.latches:
        joint = joints[latch.joint]
        state = "engaged" if latch.engaged else "released"
        summary = f"A latch holds {joint.name} at {coordinate_text(joint, latch.position)}, and starts {state}."
        claims.append(claim(latch, summary, "declared", (joint.parent, joint.child)))
    for loop in mechanism.loops:
        summary = f"A ball joint closes a loop between {' and '.join(loop.bodies)} at {point_text(loop.anchor_m)}."
        claims.append(claim(loop, summary, "source", loop.bodies))
    for tendon in mechanism.tendons:
        names = [name for name, _ in tendon.joints]
        claims.append(
            claim(tendon, f"A tendon couples {' and '.join(names)}.", "source", [joints[name].child for name in names])
        )
    return (*claims, *fitting_claims(mechanism))


def fitting_claims(mechanism: Mechanism) -> list[Claim]:
    fittings = mechanism.fittings
    return [Claim("assembly", FITTINGS, fittings.summary(), "source", to_plain(fittings), "")] if fittings else []


def with_servo(claim: Claim, servos: Mapping[str, Joint]) -> Claim:
    """The claim of a joint that is among the `servos` covers its proposed drive too. Any other stays as it is."""
    joint = servos.get(claim.subject)
    if joint is None or joint.drive is None or "axis" not in claim.values:
        return claim
    gains = f"a stiffness of {joint.drive.stiffness:g} and a damping of {joint.drive.damping:g}"
    summary = f"{claim.summary} A servo is proposed, with {gains}, on an armature of {joint.armature:g}."
    return replace(claim, summary=summary, method=f"{claim.method}{SERVO_METHOD}", values=to_plain(joint))


def proposed_servos(mechanism: Mechanism) -> list[str]:
    return [claim.subject for claim in mechanism.claims if claim.method.endswith(SERVO_METHOD)]


def _summary(scene: Scene, joint: Joint) -> str:
    parent = joint.parent or "the world"
    if joint.kind == "fixed":
        return f"{joint.child} is fixed to {parent}."
    anchor, axis = (vector_text(vector) for vector in joint_line(scene, joint))
    motion = (
        f"turns on {parent} about {axis} through {anchor} m"
        if joint.kind == "revolute"
        else f"slides on {parent} along {axis}"
    )
    span = f"from {range_text(joint, *joint.limits)}" if joint.limits else "without limits"
    return f"{joint.child} {motion}, {span}."
