"""The sweep of every joint, on someone else's file.

Limits often let a mechanism strike itself near their ends, and a planner keeps it from doing so. So a collision
fails only where it leaves a joint hardly any of its range, as a flipped axis or a displaced hinge does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from afb_dag.checks.inspection.joints import LIMITS
from afb_dag.checks.inspection.loaded import LoadedModel, solid_colliders
from afb_dag.checks.inspection.report import Check, counted, judged
from afb_dag.formats.multibody.bodies import primitive_mesh
from afb_dag.geometry.meshes import concatenate
from afb_dag.model.arrays import Mesh
from afb_dag.model.findings import Finding, Severity
from afb_dag.model.scene import Body
from afb_dag.model.wording import millimetres
from afb_dag.physics.articulation.assembly import with_free_followers
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.physics.articulation.gaps import Gap
from afb_dag.physics.articulation.kinematics import is_robot, moving_joints
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.proof import prove_sweep
from afb_dag.physics.articulation.sweep import Collision

JAMMED_SHARE = 0.05
JAMMED_DEPTH_M = 0.005
"""A joint is jammed by a collision that starts within this share of its range, and goes deeper than this."""
DETACHED_M = 0.05
"""A hinge's two sides are detached when they stand farther apart than this, or its axis misses both by as much."""


def check_motion(loaded: LoadedModel) -> Check:
    """The joints must have met the contract. Of a robot, only neighbouring bodies are swept, and no colliders."""
    scene = loaded.scene
    mechanism, findings = with_free_followers(scene.mechanism)
    linkage = Linkage(scene, mechanism)
    every_pair = not is_robot(scene, mechanism)
    swept = {body.name for body in scene.bodies if every_pair} - loaded.not_convex
    colliders = {body.name: solid_colliders(body) if body.name in swept else () for body in scene.bodies}
    surfaces = {body.name: _surface(body) for body in scene.bodies if body.parts}
    proof = prove_sweep(scene, mechanism, LIMITS, colliders, surfaces, every_pair=every_pair)
    apart = set(filtered_pairs(scene, mechanism))
    touching = [hit for hit in proof.collider_contacts if tuple(sorted(hit.bodies)) not in apart]
    jammed = {
        "joint_collision": _jammed(linkage, proof.collisions),
        "fat_collider": _jammed(linkage, touching) if loaded.collides_with_itself else set(),
    }
    for finding in proof.findings:
        severity = finding.severity
        if finding.code == "fat_collider" and severity == "warning":
            severity = "info"
        elif finding.code in jammed:
            severity = "error" if finding.place in jammed[finding.code] else "warning"
        findings.append(replace(finding, severity=severity))
    summary = f"{counted(len(moving_joints(mechanism)), 'joint')} swept through the whole range"
    summary += "" if every_pair else ", each against the bodies next to it only"
    return judged(
        "motion",
        summary,
        [*findings, *_detached(linkage, proof.gaps, "warning" if loaded.has_two_anchors else "error")],
    )


def _surface(body: Body) -> Mesh:
    """Round primitives are tessellated coarsely: they are then within 2% of their radius, and far quicker to sweep."""
    return concatenate(primitive_mesh(part.primitive, 16) if part.primitive else part.mesh for part in body.parts)


def _jammed(linkage: Linkage, hits: Sequence[Collision]) -> set[str]:
    """The limited joints that get nowhere from their rest position, in either direction."""
    jammed = set()
    for name, (lower, upper) in linkage.ranges.items():
        near = JAMMED_SHARE * (upper - lower)
        rest = linkage.rest[name]
        own = [hit for hit in hits if hit.leg.joint == name and hit.depth_m > JAMMED_DEPTH_M]
        blocked = {hit.leg.end for hit in own if abs(hit.first - rest) < near}
        ends = {leg.end for leg in linkage.legs(name) if abs(leg.end - rest) >= near}
        if linkage.joints[name].limits and ends and ends <= blocked:
            jammed.add(name)
    return jammed


def _detached(linkage: Linkage, gaps: Sequence[Gap], severity: Severity) -> Iterator[Finding]:
    """URDF and MJCF give a hinge one anchor, so a misplaced one shows only against the geometry."""
    for gap in gaps:
        if (joint := linkage.joints[gap.joint]).kind != "revolute":
            continue
        sides = f"{joint.parent or 'the base'} and {joint.child}"
        swings_wide = gap.widest_m - gap.usual_m > DETACHED_M
        if gap.usual_m > DETACHED_M:
            problem = f"joins {sides}, which stand {millimetres(gap.usual_m)} apart"
            distance = gap.usual_m
        elif swings_wide and (distance := min(gap.axis_distances_m)) > DETACHED_M:
            problem = f"turns about an axis that misses both {sides} by {millimetres(distance)}"
        else:
            continue
        remedy = "Move its origin to where the two meet, unless the model leaves out the part between them."
        yield Finding(
            "joint_detached",
            severity,
            f"The joint {joint.name} {problem}.",
            remedy,
            f"≤ {millimetres(DETACHED_M)}",
            millimetres(distance),
            joint.name,
        )
