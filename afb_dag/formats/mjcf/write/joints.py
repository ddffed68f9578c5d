"""Joints, tendons and the constraints between joints."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.fitting_elements import fitting_element
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.defaults import MECHANISM
from afb_dag.formats.mjcf.write.fittings import Stated
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.markup import add, numbers
from afb_dag.model.scene import Scene
from afb_dag.model.settings.runtime import Tuning, added_to_joint

# MuJoCo's defaults let a falling lid pass its limit by three degrees, and a door creep against its friction.
FIRM_SOLREF = (0.004, 1.0)
FIRM_SOLIMP = (0.99, 0.999, 0.001)
STICKING_SOLIMP = (0.9999, 0.9999, 0.001)
"""Creep goes as one minus the impedance over the inertia, so a light link needs the highest that MuJoCo allows."""


def add_joint(body: Element, names: Names, joint: Joint, tuning: Sequence[Tuning], stated: Stated) -> None:
    added_damping, added_armature = added_to_joint(tuning, joint.name, joint.kind)
    own = dict(stated.joints.get(joint.name, {}))
    if "damping" in own:
        # The record has the linear term, and the source's statement the higher ones.
        own["damping"] = f"{numbers(joint.damping + added_damping)} {own['damping']}"
    # The record's effort limit only sums up what the source's actuators state themselves.
    effort = None if joint.name in stated.actuated else joint.max_effort
    element = add(
        body,
        "joint",
        name=joint.name,
        class_=names.in_item(MECHANISM),
        type="hinge" if joint.kind == "revolute" else "slide",
        pos=joint.child_from_joint[:3, 3],
        axis=joint.child_from_joint[:3, :3] @ joint.axis,
        limited=joint.limits is not None,
        range=np.add(joint.limits, stated.references.get(joint.name, 0.0)) if joint.limits else None,
        frictionloss=joint.friction,
        damping=joint.damping + added_damping,
        armature=joint.armature + added_armature,
        actuatorfrclimited=True if effort else None,
        actuatorfrcrange=both_ways(effort),
        solreflimit=FIRM_SOLREF,
        solimplimit=FIRM_SOLIMP,
        solreffriction=FIRM_SOLREF,
        solimpfriction=STICKING_SOLIMP,
    )
    element.attrib |= own


def add_constraints(root: Element, names: Names, scene: Scene, mechanism: Mechanism, stated: Stated) -> dict[str, str]:
    """Add mimic joints, loops, latches and the source's other constraints, and return the names of the latches'."""
    equality = add(root, "equality")
    style = names.in_item(MECHANISM)
    firm = {"class_": style, "solref": FIRM_SOLREF, "solimp": FIRM_SOLIMP}
    for joint in mechanism.joints:
        if mimic := joint.mimic:
            name = names.in_item(f"mimic.{joint.name}")
            line = (mimic.offset, mimic.multiplier, 0, 0, 0)
            add(equality, "joint", name=name, joint1=joint.name, joint2=mimic.joint, polycoef=line, **firm)
    poses = {body.name: body.item_from_body for body in scene.bodies}
    for loop in mechanism.loops:
        first, second = (names.bodies[body] for body in loop.bodies)
        anchor = np.linalg.solve(poses[loop.bodies[0]], [*loop.anchor_m, 1.0])[:3]
        name = names.in_item(f"loop.{loop.name}")
        add(equality, "connect", name=name, body1=first, body2=second, anchor=anchor, **firm)
    latches = {latch.name: names.in_item(f"latch.{latch.name}") for latch in mechanism.latches}
    for latch in mechanism.latches:
        name = latches[latch.name]
        held = (latch.position, 0, 0, 0, 0)
        add(equality, "joint", name=name, joint1=latch.joint, polycoef=held, active=latch.engaged, **firm)
    for constraint in equality:
        constraint.attrib |= stated.coupling(constraint.attrib)
    equality.extend(fitting_element(one, {"class": style}) for one in stated.of("equality"))
    return latches


def add_tendons(root: Element, names: Names, mechanism: Mechanism, stated: Stated) -> dict[str, str]:
    """Returns the names of those that the records have. A source that states its tendons keeps them as they are."""
    style = names.in_item(MECHANISM)
    tendons = add(root, "tendon")
    if own := stated.of("tendon"):
        tendons.extend(fitting_element(one, {"class": style}) for one in own)
        by_terms = {tuple((term.joint, term.attributes.get("coef")) for term in one.children): one.name for one in own}
        terms = {one.name: tuple((joint, numbers(weight)) for joint, weight in one.joints) for one in mechanism.tendons}
        return {name: by_terms[each] for name, each in terms.items() if each in by_terms}
    for tendon in mechanism.tendons:
        fixed = add(tendons, "fixed", name=names.in_item(tendon.name), class_=style)
        for joint_name, weight in tendon.joints:
            add(fixed, "joint", joint=joint_name, coef=weight)
    return {tendon.name: names.in_item(tendon.name) for tendon in mechanism.tendons}


def both_ways(limit: float | None) -> tuple[float, float] | None:
    return (-limit, limit) if limit else None


def is_free(element: Element) -> bool:
    return element.tag == "freejoint" or element.get("type") == "free"
