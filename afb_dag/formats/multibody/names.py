"""The source's names, changed only where USD would refuse them."""

from collections.abc import Iterable
from dataclasses import replace

from afb_dag.model.findings import Finding
from afb_dag.model.joints import Latch, Loop, Mechanism, Tendon
from afb_dag.model.names import identifier, unique_identifiers
from afb_dag.model.scene import Scene


def renaming(names: Iterable[str]) -> dict[str, str]:
    """A unique identifier for each name, whatever their order. Those that are identifiers choose first."""
    ordered = sorted(set(names), key=lambda name: (identifier(name) != name, name))
    return dict(zip(ordered, unique_identifiers(ordered), strict=True))


def listing(names: Iterable[str]) -> str:
    """The first few names, for a message."""
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:6]) + (f" and {len(distinct) - 6} more" if len(distinct) > 6 else "")


def with_identifiers(scene: Scene) -> Scene:
    mechanism = scene.mechanism
    bodies = renaming(body.name for body in scene.bodies)
    joints = renaming(joint.name for joint in mechanism.joints)
    parts = iter(unique_identifiers(part.name for body in scene.bodies for part in body.parts))
    renamed = tuple(
        replace(body, name=bodies[body.name], parts=tuple(replace(part, name=next(parts)) for part in body.parts))
        for body in scene.bodies
    )
    changes = listing(f"{old} to {new}" for old, new in (*bodies.items(), *joints.items()) if old != new)
    remark = Finding("names_changed", "info", f"Names that USD would refuse are changed: {changes}.")
    findings = scene.findings + ((remark,) if changes else ())
    return replace(scene, bodies=renamed, mechanism=_renamed(mechanism, bodies, joints), findings=findings)


def _renamed(mechanism: Mechanism, bodies: dict[str, str], joints: dict[str, str]) -> Mechanism:
    constraints: list[Loop | Tendon | Latch] = [*mechanism.loops, *mechanism.tendons, *mechanism.latches]
    # A claim is known by its subject's name alone, so a constraint may not share one with a joint.
    fresh = iter(unique_identifiers((constraint.name for constraint in constraints), reserved=joints.values()))
    return Mechanism(
        tuple(
            replace(
                joint,
                name=joints[joint.name],
                parent=bodies[joint.parent] if joint.parent else None,
                child=bodies[joint.child],
                mimic=replace(joint.mimic, joint=joints.get(joint.mimic.joint, joint.mimic.joint))
                if joint.mimic
                else None,
            )
            for joint in mechanism.joints
        ),
        tuple(
            replace(loop, name=next(fresh), bodies=(bodies[loop.bodies[0]], bodies[loop.bodies[1]]))
            for loop in mechanism.loops
        ),
        tuple(
            replace(tendon, name=next(fresh), joints=tuple((joints[name], weight) for name, weight in tendon.joints))
            for tendon in mechanism.tendons
        ),
        tuple(replace(latch, name=next(fresh), joint=joints[latch.joint]) for latch in mechanism.latches),
        tuple((bodies[a], bodies[b]) for a, b in mechanism.filtered_pairs if a in bodies and b in bodies),
        fittings=mechanism.fittings.renamed(bodies, joints) if mechanism.fittings else None,
    )
