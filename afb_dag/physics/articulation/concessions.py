"""Claims about motion that real mechanisms show and wrong ones too, so that a reviewer has to tell which it is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from afb_dag.model.bindings import combined_checksum
from afb_dag.model.claims import Claim
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.wording import millimetres
from afb_dag.physics.articulation.gaps import Gap
from afb_dag.physics.articulation.kinematics import joint_line
from afb_dag.physics.articulation.linkage import Leg, Linkage
from afb_dag.physics.articulation.sweep import Collision
from afb_dag.physics.articulation.wording import range_text

_DECIMALS = 3
"""In radians and metres: few, so that a signature outlasts another platform's rounding of the sweep."""
_LINE_DECIMALS = 6


def clear_ranges(linkage: Linkage, stops: Iterable[tuple[Leg, float]]) -> dict[str, tuple[float, float]]:
    """The range of each independent joint, where each of these legs is stopped at a coordinate."""
    clear = dict(linkage.ranges)
    for leg, stop in stops:
        lower, upper = clear[leg.joint]
        upwards = leg.end > linkage.rest[leg.joint]
        clear[leg.joint] = (lower, min(upper, stop)) if upwards else (max(lower, stop), upper)
    return clear


def first_contacts(collisions: Iterable[Collision]) -> list[tuple[Leg, float]]:
    return [(hit.leg, hit.first) for hit in collisions]


def motion_claims(
    linkage: Linkage,
    collisions: Sequence[Collision],
    gaps: Sequence[Gap],
    thresholds: JointThresholds,
    checksums: Mapping[str, str],
) -> Iterator[Claim]:
    """A claim for each joint whose range holds `collisions`, and for each hinge that opens a wide gap."""

    def claim(joint: str, aspect: str, summary: str, values: dict[str, object], bodies: Iterable[str | None]) -> Claim:
        line = joint_line(linkage.scene, linkage.joints[joint])
        anchor, axis = ((vector.round(_LINE_DECIMALS) + 0.0).tolist() for vector in line)
        values = {"anchor_m": anchor, "axis": axis, "range": _rounded(linkage.declared_range(joint)), **values}
        checksum = combined_checksum([checksums[body] for body in sorted(checksums.keys() & set(bodies))])
        return Claim("motion", f"{joint}/{aspect}", summary, "sweep", values, checksum)

    clear = clear_ranges(linkage, first_contacts(collisions))
    for name in dict.fromkeys(hit.leg.joint for hit in collisions):
        joint = linkage.joints[name]
        summary = (
            f"{name} may run from {range_text(joint, *linkage.ranges[name])}, "
            f"although its parts are clear only from {range_text(joint, *clear[name])}."
        )
        bodies = [body for hit in collisions if hit.leg.joint == name for body in hit.bodies]
        yield claim(name, "overrun", summary, {"clear_range": _rounded(clear[name])}, bodies)
    for gap in gaps:
        if gap.is_wide(linkage, thresholds):
            joint = linkage.joints[gap.joint]
            summary = f"{gap.joint} may carry {joint.child} {millimetres(gap.widest_m)} away from its parent."
            values: dict[str, object] = {"widest_gap_m": round(gap.widest_m, _DECIMALS)}
            yield claim(gap.joint, "gap", summary, values, (joint.parent, joint.child))


def _rounded(span: tuple[float, float]) -> list[float]:
    return [round(float(end), _DECIMALS) + 0.0 for end in span]
