"""What the user is told about a sweep."""

from collections.abc import Iterator, Sequence

from afb_dag.model.findings import Finding, Severity
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.wording import millimetres, point_text
from afb_dag.physics.articulation.contact_filter import Pair
from afb_dag.physics.articulation.diagnosis import Diagnosis
from afb_dag.physics.articulation.gaps import Gap
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.sweep import Collision, RestOverlap
from afb_dag.physics.articulation.wording import coordinate_text, range_text

WHOLE_RANGE = 0.95
"""A joint that reaches this share of its range is not blocked, since published limits are rounded."""
_CHECK_JOINT = "Check the joint's axis, origin and limits against the real mechanism."
_SPLIT_MESH = "Split the collision mesh into convex pieces, or exclude the pair from contact."


def visual_collision(linkage: Linkage, hit: Collision, diagnosis: Diagnosis) -> Finding:
    message = f"The visual parts of {' and '.join(hit.bodies)} collide {_event(linkage, hit)}. {diagnosis.cause}"
    remedy = f"Give {diagnosis.key} under `joints.{hit.leg.joint}`"
    if diagnosis.overruns:
        remedy += f", or accept the range as it is by approving motion:{hit.leg.joint}/overrun"
    return _about(
        hit, "joint_collision", "warning" if diagnosis.overruns else "error", message, f"{remedy}.", _CHECK_JOINT
    )


def rubbing_parts(linkage: Linkage, rubs: Sequence[Collision]) -> Iterator[Finding]:
    """One finding for each joint, for its deepest rub."""
    deepest = {hit.leg.joint: hit for hit in sorted(rubs, key=lambda hit: hit.depth_m)}
    for name, hit in deepest.items():
        message = (
            f"The visual parts of {' and '.join(hit.bodies)} rub by {millimetres(hit.depth_m)} when {name} reaches "
            f"{coordinate_text(linkage.joints[name], hit.deepest)}, at {point_text(hit.point_m)}."
        )
        remedy = "That is little for an item of this size. If the real one runs free, check the joint's position."
        yield _about(hit, "joint_rub", "warning", message, remedy)


def fat_collider(linkage: Linkage, hit: Collision, filtered: bool, avoidable: bool) -> Finding:
    """The contact is `avoidable` where other joints of a robot can move the bodies apart."""
    message = (
        f"The colliders of {' and '.join(hit.bodies)} meet {_event(linkage, hit)}, although their visual parts pass. "
        + ("Their contact is filtered, so the joint still moves." if filtered else "The joint would jam there.")
    )
    remedy = "Use `collider: {method: auto}`, which keeps the swept volume clear; with that, raise `max_hulls`."
    if filtered:
        remedy = "To have them cleared at any cost in hulls, use `collider: {method: auto}` and `collide_with_parent`."
    elif avoidable:
        remedy = "If the robot must reach that pose, give those bodies a smaller `collider.tolerance_mm`."
    return _about(hit, "fat_collider", "warning" if filtered or avoidable else "error", message, remedy, _SPLIT_MESH)


def obstructed_joints(linkage: Linkage, obstructions: Sequence[Collision]) -> Iterator[Finding]:
    """One finding for each set of joints, however many bodies meet."""
    by_joints: dict[tuple[str, ...], Collision] = {}
    for hit in obstructions:
        by_joints.setdefault(tuple(linkage.drivers_between(*hit.bodies)), hit)
    for drivers, hit in by_joints.items():
        held = {name: linkage.rest[name] for name in drivers if name != hit.leg.joint} | dict(hit.leg.others)
        state = " and ".join(f"{name} at {coordinate_text(linkage.joints[name], q)}" for name, q in held.items())
        message = f"With {state or 'loose bodies in place'}, {' and '.join(hit.bodies)} collide {_event(linkage, hit)}."
        remedy = "If the real object does the same, nothing is wrong; a plan must then order the moves."
        yield _about(hit, "joints_obstruct", "warning", message, remedy)


def blocked_ranges(linkage: Linkage) -> Iterator[Finding]:
    for name, (lower, upper) in linkage.ranges.items():
        joint = linkage.joints[name]
        declared = linkage.declared_range(name)
        if upper - lower < WHOLE_RANGE * (declared[1] - declared[0]):
            yield Finding(
                "joint_range_blocked",
                "warning" if upper > lower else "error",
                f"The joint {name} moves only from {range_text(joint, lower, upper)}: "
                "beyond that a follower meets its limit or a loop opens.",
                "Check the followers' limits and the loops' anchors.",
                place=name,
            )


def opening_gaps(linkage: Linkage, gaps: Sequence[Gap], thresholds: JointThresholds) -> Iterator[Finding]:
    for gap in gaps:
        joint = linkage.joints[gap.joint]
        opened_mm = (gap.widest_m - gap.usual_m) * 1e3
        fails = thresholds.max_gap_mm is not None and opened_mm > thresholds.max_gap_mm
        if opened_mm <= thresholds.gap_mm and not fails:
            continue
        parent = joint.parent or "the base"
        message = (
            f"The gap between {parent} and {joint.child} opens from {millimetres(gap.usual_m)} to "
            f"{millimetres(gap.widest_m)} when {joint.name} reaches {coordinate_text(joint, gap.at)}."
        )
        remedy = "If the part should stay in its guide, check the axis and shorten the limits."
        if joint.kind == "revolute":
            first, second = map(millimetres, gap.axis_distances_m)
            message += f" The hinge may be displaced: it lies {first} from {parent} and {second} from {joint.child}."
            remedy = "Move `anchor_m` to where the two meet, unless the real hinge is one that the mesh leaves out."
        if gap.is_wide(linkage, thresholds) and not fails:
            remedy += f" To accept it, approve motion:{joint.name}/gap."
        expected = f"<= {thresholds.max_gap_mm if fails else thresholds.gap_mm} mm"
        actual = f"{opened_mm:.2f} mm"
        severity: Severity = "error" if fails else "warning"
        finding = Finding("joint_gap", severity, message, remedy, expected, actual, joint.name, _CHECK_JOINT)
        yield finding.at(joint.child, coordinates={joint.name: gap.at})


def rest_overlap(overlap: RestOverlap) -> Finding:
    message = (
        f"In the source, {' and '.join(overlap.bodies)} overlap at rest by {millimetres(overlap.depth_m)} at "
        f"{point_text(overlap.point_m)}. Only what the motion adds to that is judged."
    )
    finding = Finding("rest_overlap", "info", message, actual=millimetres(overlap.depth_m), place=overlap.bodies[1])
    return finding.at(None, overlap.point_m)


def socket_filtered(pair: Pair) -> Finding:
    message = (
        f"{' and '.join(pair)} sit in each other, across a joint with several axes or at the pin of a linkage. "
        "Like the two sides of any joint, they do not collide in simulation, and only the limits keep them apart."
    )
    return Finding("socket_filtered", "info", message, place=pair[1])


def _event(linkage: Linkage, hit: Collision) -> str:
    joint = linkage.joints[hit.leg.joint]
    return (
        f"when {joint.name} reaches {coordinate_text(joint, hit.first)}, at {point_text(hit.point_m)}, "
        f"and are {millimetres(hit.depth_m)} deep at {coordinate_text(joint, hit.deepest)}"
    )


def _about(
    hit: Collision, code: str, severity: Severity, message: str, remedy: str, source_remedy: str = ""
) -> Finding:
    expected = f"<= {millimetres(hit.allowed_m)} more than at rest"
    finding = Finding(code, severity, message, remedy, expected, millimetres(hit.depth_m), hit.leg.joint, source_remedy)
    return finding.at(None, hit.point_m, {**dict(hit.leg.others), hit.leg.joint: hit.first})
