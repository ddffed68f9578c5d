"""The sweep's verdict on a mechanism: a wrong one, joints that obstruct each other, gaps, or a fat collider."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from afb_dag.articulation.contact_filter import filtered_pairs
from afb_dag.articulation.diagnosis import diagnose
from afb_dag.articulation.gaps import Gap, joint_gaps
from afb_dag.articulation.linkage import Leg, Linkage
from afb_dag.articulation.sweep import Collision, RestOverlap, Sweeper
from afb_dag.articulation.wording import coordinate_text, millimetres, vector_text
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.meshes import body_surface, concatenate
from afb_dag.model.arrays import Mesh
from afb_dag.model.findings import Finding, Severity
from afb_dag.model.joints import Mechanism, Passage
from afb_dag.model.results import Memo, uncached
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointLimits
from afb_dag.model.shapes import Convex


@dataclass(frozen=True, eq=False)
class SweepProof:
    """`ranges` are those of the independent joints. In `clear_ranges`, no visual parts collide."""

    ranges: Mapping[str, tuple[float, float]]
    clear_ranges: Mapping[str, tuple[float, float]]
    rest_overlaps: tuple[RestOverlap, ...]
    collisions: tuple[Collision, ...]
    obstructions: tuple[Collision, ...]
    collider_contacts: tuple[Collision, ...]
    gaps: tuple[Gap, ...]
    findings: tuple[Finding, ...]


def prove_sweep(
    scene: Scene,
    mechanism: Mechanism,
    limits: JointLimits,
    colliders: Mapping[str, Sequence[Convex]] | None = None,
    surfaces: Mapping[str, Mesh] | None = None,
    memo: Memo = uncached,
) -> SweepProof:
    """Sweep a mechanism that meets the contract. Colliders and surfaces go by body, and default to the scene's own."""
    surfaces = surfaces or {body.name: body_surface(body) for body in scene.bodies if body.parts}
    colliders = colliders or {body.name: body.colliders for body in scene.bodies}
    linkage = Linkage(scene, mechanism)
    sweeper = Sweeper(linkage, surfaces, limits, memo)
    swept = sweeper.from_rest()
    # Where a second joint or a loose body could move out of the way, the mechanism itself is not wrong.
    wrong = [
        hit
        for hit in swept.collisions
        if len(linkage.drivers_between(*hit.bodies)) == 1 and not sweeper.is_loose(hit.bodies)
    ]
    obstructions = [hit for hit in swept.collisions if hit not in wrong] + sweeper.obstructions(swept.collisions)
    hulls = {name: concatenate(map(convex_mesh, shapes)) for name, shapes in colliders.items() if shapes}
    fat = list(_collider_contacts(Sweeper(linkage, hulls, limits, memo), swept.passages))
    gaps = joint_gaps(linkage, surfaces, memo)
    filtered = set(filtered_pairs(scene, mechanism))
    findings = [
        *_wrong_findings(sweeper, wrong),
        *(_fat_finding(linkage, hit, (min(hit.bodies), max(hit.bodies)) in filtered) for hit in fat),
        *_obstruction_findings(linkage, obstructions),
        *_range_findings(linkage),
        *_gap_findings(linkage, gaps, limits),
        *(_rest_finding(overlap) for overlap in swept.overlaps if overlap.bodies in swept.filtered_pairs),
    ]
    clear = dict(linkage.ranges)
    for hit in swept.collisions:
        lower, upper = clear[hit.leg.joint]
        upwards = hit.leg.end > linkage.rest[hit.leg.joint]
        clear[hit.leg.joint] = (lower, min(upper, hit.first)) if upwards else (max(lower, hit.first), upper)
    return SweepProof(
        linkage.ranges,
        clear,
        swept.overlaps,
        tuple(wrong),
        tuple(obstructions),
        tuple(fat),
        tuple(gaps),
        tuple(findings),
    )


def _collider_contacts(hulls: Sweeper, passages: Sequence[Passage]) -> Iterator[Collision]:
    """The first place, for each pair, where colliders sink into each other although the visual parts pass."""
    for pair, group in groupby(passages, key=lambda passage: passage.bodies):
        if not all(name in hulls.surfaces for name in pair):
            continue
        legs = [Leg(passage.joint, passage.end) for passage in group]
        allowed = hulls.limits.start_penetration_mm * 1e-3
        yield from hulls.collisions(pair, legs, hulls.sweep(pair, legs, allowed, excuse_rest=False), allowed)[:1]


def _event(linkage: Linkage, hit: Collision) -> str:
    joint = linkage.joints[hit.leg.joint]
    return (
        f"when {joint.name} reaches {coordinate_text(joint, hit.first)}, at {vector_text(hit.point_m)} m, "
        f"and {millimetres(hit.depth_m)} deep at {coordinate_text(joint, hit.deepest)}"
    )


def _wrong_findings(sweeper: Sweeper, collisions: Sequence[Collision]) -> Iterator[Finding]:
    """One finding per leg, for the bodies that meet first."""
    linkage = sweeper.linkage
    for leg in dict.fromkeys(hit.leg for hit in collisions):
        hit = min(
            (hit for hit in collisions if hit.leg == leg), key=lambda hit: abs(hit.first - linkage.rest[leg.joint])
        )
        cause, remedy = diagnose(sweeper, hit)
        message = f"The visual parts of {' and '.join(hit.bodies)} collide {_event(linkage, hit)}. {cause}"
        yield Finding(
            "joint_collision",
            "error",
            message,
            remedy,
            f"<= {millimetres(hit.allowed_m)}",
            millimetres(hit.depth_m),
            leg.joint,
        )


def _fat_finding(linkage: Linkage, hit: Collision, filtered: bool) -> Finding:
    message = (
        f"The colliders of {' and '.join(hit.bodies)} meet {_event(linkage, hit)}, although their visual parts pass."
    )
    message += " Their contact is filtered, so the joint still moves." if filtered else " The joint would jam there."
    remedy = "Use `collider: {method: auto}`, which keeps the swept volume clear, or a larger `tolerance_mm` if it is in use."
    severity: Severity = "warning" if filtered else "error"
    return Finding(
        "fat_collider",
        severity,
        message,
        remedy,
        f"<= {millimetres(hit.allowed_m)}",
        millimetres(hit.depth_m),
        hit.leg.joint,
    )


def _obstruction_findings(linkage: Linkage, obstructions: Sequence[Collision]) -> Iterator[Finding]:
    """One finding for each set of joints, however many bodies meet."""
    by_joints = {tuple(linkage.drivers_between(*hit.bodies)): hit for hit in reversed(obstructions)}
    for drivers, hit in reversed(by_joints.items()):
        held = {name: linkage.rest[name] for name in drivers if name != hit.leg.joint} | dict(hit.leg.others)
        state = " and ".join(f"{name} at {coordinate_text(linkage.joints[name], q)}" for name, q in held.items())
        message = f"With {state or 'the loose body left where it is'}, {' and '.join(hit.bodies)} collide {_event(linkage, hit)}."
        remedy = "If the real object does the same, nothing is wrong; a plan must then order the moves."
        yield Finding(
            "joints_obstruct", "warning", message, remedy, actual=millimetres(hit.depth_m), place=hit.leg.joint
        )


def _range_findings(linkage: Linkage) -> Iterator[Finding]:
    for name, (lower, upper) in linkage.ranges.items():
        joint, declared = linkage.joints[name], linkage.declared_range(name)
        if upper - lower < 0.95 * (declared[1] - declared[0]):
            span = f"{coordinate_text(joint, lower)} to {coordinate_text(joint, upper)}"
            message = (
                f"The joint {name} can move only from {span}: beyond that a follower meets its limit or a loop opens."
            )
            severity: Severity = "warning" if upper > lower else "error"
            yield Finding(
                "joint_range_blocked",
                severity,
                message,
                "Check the followers' limits and the loops' anchors.",
                place=name,
            )


def _gap_findings(linkage: Linkage, gaps: Sequence[Gap], limits: JointLimits) -> Iterator[Finding]:
    for gap in gaps:
        joint, opened_mm = linkage.joints[gap.joint], (gap.widest_m - gap.rest_m) * 1e3
        fails = limits.max_gap_mm is not None and opened_mm > limits.max_gap_mm
        if opened_mm <= limits.gap_mm and not fails:
            continue
        parent = joint.parent or "the base"
        message = (
            f"The gap between {parent} and {joint.child} opens from {millimetres(gap.rest_m)} to "
            f"{millimetres(gap.widest_m)} when {joint.name} reaches {coordinate_text(joint, gap.at)}."
        )
        remedy = "If the part should stay in its guide, shorten the limits."
        if joint.kind == "revolute":
            from_parent, from_child = map(millimetres, gap.axis_distances_m)
            message += f" The hinge may be displaced: its axis passes {from_parent} from {parent} and {from_child} from {joint.child}."
            remedy = "Move `anchor_m` to where the two meet, unless the real hinge is one that the mesh leaves out."
        expected = f"<= {limits.max_gap_mm if fails else limits.gap_mm} mm"
        yield Finding(
            "joint_gap", "error" if fails else "warning", message, remedy, expected, f"{opened_mm:.2f} mm", joint.name
        )


def _rest_finding(overlap: RestOverlap) -> Finding:
    message = (
        f"In the source, {' and '.join(overlap.bodies)} overlap at rest by {millimetres(overlap.depth_m)} at "
        f"{vector_text(overlap.point_m)} m. Only what the motion adds to that is judged."
    )
    return Finding("rest_overlap", "info", message, actual=millimetres(overlap.depth_m), place=overlap.bodies[1])
