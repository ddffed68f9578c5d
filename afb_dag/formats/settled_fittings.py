"""A source's fittings once item.yaml has changed its joints."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from afb_dag.formats.multibody.findings import merged, not_represented
from afb_dag.model.findings import Finding
from afb_dag.model.fittings import OWN_DRIVE, Fitting
from afb_dag.model.joints import Drive, Mechanism
from afb_dag.model.scene import Scene
from afb_dag.physics.articulation.kinematics import moving_joints

_SPRING = ("stiffness", "springref", "springyield")
_ATTRIBUTES_ONLY = ("body", "joint", "freejoint", "contact", "coupling")


def with_settled_fittings(
    scene: Scene, before: Mechanism, mechanism: Mechanism, sprung: Collection[str] = ()
) -> tuple[Mechanism, tuple[Finding, ...]]:
    """A drive or mimic that has changed since `before` wins. What refers to something that is gone is left out.

    The `sprung` joints keep their springs beside their new drives.
    """
    moving = {joint.name for joint in moving_joints(mechanism)}
    cut = [tendon for tendon in mechanism.tendons if not moving.issuperset(dict(tendon.joints))]
    mechanism = replace(mechanism, tendons=tuple(tendon for tendon in mechanism.tendons if tendon not in cut))
    if not mechanism.fittings:
        return mechanism, merged(not_represented("a tendon over a fixed joint", tendon.name) for tendon in cut)
    source = {joint.name: joint for joint in before.joints}
    kept = [joint for joint in mechanism.joints if joint.name in source and joint.kind == source[joint.name].kind]
    driven = {joint.name for joint in kept if joint.drive != source[joint.name].drive}
    undriven = {joint.name for joint in kept if joint.drive is None}
    recoupled = {joint.name for joint in kept if joint.mimic != source[joint.name].mimic}
    elements = [one for one in mechanism.fittings.elements if one.section != "coupling" or _first(one) not in recoupled]
    settled = _under_own_drives(elements, driven, driven.intersection(sprung), undriven)
    changed = replace(mechanism.fittings, elements=tuple(settled))
    fittings, lost = changed.resolved((body.name for body in scene.bodies), (joint.name for joint in kept))
    findings = merged(
        not_represented("what refers to a body, joint, mesh or plugin that the package does not have", str(one))
        for one in lost
        if one.section not in _ATTRIBUTES_ONLY
    )
    return replace(mechanism, fittings=fittings if fittings.elements else None), findings


def joint_springs(mechanism: Mechanism) -> dict[str, Drive]:
    """The drives that only stand for a spring of the source."""
    elements = mechanism.fittings.elements if mechanism.fittings else ()
    sprung = {one.joint for one in elements if one.section == "joint" and "stiffness" in one.attributes}
    own = {one.joint for one in elements if one.tag == OWN_DRIVE}
    names = sprung - _with_servos(elements) - own
    return {joint.name: joint.drive for joint in mechanism.joints if joint.name in names and joint.drive}


def _with_servos(elements: Iterable[Fitting]) -> set[str]:
    return {one.joint for one in elements if one.section == "actuator" and "biastype" in one.attributes}


def _first(coupling: Fitting) -> str | None:
    return coupling.attributes.get("joint1")


def _under_own_drives(
    elements: list[Fitting], driven: set[str], sprung: set[str], undriven: set[str]
) -> Iterator[Fitting]:
    """The new drive replaces the joint's actuators, and its spring too where the old drive stood for that.

    A joint that is left `undriven` loses both.
    """
    unsprung = driven - (_with_servos(elements) - undriven) - sprung
    replaced = {one.name for one in elements if one.section == "actuator" and one.joint in driven}
    waiting = set(driven)
    for one in elements:
        joint = one.joint
        if one.section == "keyframe":
            entries = (entry for entry in one.children if entry.attributes.get("actuator") not in replaced)
            yield replace(one, children=tuple(entries))
        elif one.section == "joint" and joint in unsprung:
            yield replace(one, attributes={key: text for key, text in one.attributes.items() if key not in _SPRING})
        elif one.section != "actuator" or joint not in driven:
            yield one
        elif joint in waiting:
            waiting.remove(joint)
            yield Fitting("actuator", OWN_DRIVE, {"name": one.name, "joint": joint})
    for joint in sorted(sprung & waiting):
        yield Fitting("actuator", OWN_DRIVE, {"name": f"{joint}.servo", "joint": joint})
