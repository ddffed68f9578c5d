"""The sweep's verdict on a mechanism: a wrong one, joints that obstruct each other, gaps, or a fat collider."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.meshes import body_surface, concatenate
from afb_dag.model.arrays import Mesh
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Mechanism, Passage
from afb_dag.model.results import Memo, uncached
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.shapes import Convex
from afb_dag.physics.articulation.concessions import clear_ranges, first_contacts
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.physics.articulation.diagnosis import diagnose
from afb_dag.physics.articulation.gaps import Gap, joint_gaps
from afb_dag.physics.articulation.linkage import Leg, Linkage
from afb_dag.physics.articulation.pair_sweep import Leeway
from afb_dag.physics.articulation.sweep import Collision, RestOverlap, Sweeper
from afb_dag.physics.articulation.sweep_findings import (
    blocked_ranges,
    fat_collider,
    obstructed_joints,
    opening_gaps,
    rest_overlap,
    rubbing_parts,
    socket_filtered,
    visual_collision,
)


@dataclass(frozen=True, eq=False)
class SweepProof:
    """`ranges` are those of the independent joints. In `clear_ranges`, no visual parts collide, nor a robot's links."""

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
    thresholds: JointThresholds,
    colliders: Mapping[str, Sequence[Convex]] | None = None,
    surfaces: Mapping[str, Mesh] | None = None,
    memo: Memo = uncached,
    every_pair: bool = True,
) -> SweepProof:
    """Sweep a mechanism that meets the contract. Colliders and surfaces go by body, and default to the scene's own.

    Without `every_pair`, bodies that several joints move against each other are left out, as suits a robot.
    """
    surfaces = surfaces or {body.name: body_surface(body) for body in scene.bodies if body.parts}
    colliders = colliders or {body.name: body.colliders for body in scene.bodies}
    linkage = Linkage(scene, mechanism)
    sweeper = Sweeper(linkage, surfaces, thresholds, memo)
    swept = sweeper.from_rest(every_pair)
    wrong = sweeper.blamed(swept.collisions)
    obstructions = [hit for hit in swept.collisions if hit not in wrong]
    obstructions += sweeper.obstructions(swept.collisions) if every_pair and not sweeper.is_robot else []
    hulls = {name: concatenate(map(convex_mesh, shapes)) for name, shapes in colliders.items() if shapes}
    fat = tuple(_collider_contacts(Sweeper(linkage, hulls, thresholds, memo), swept.passages))
    gaps = tuple(joint_gaps(linkage, surfaces, memo))
    filtered = {frozenset(pair) for pair in filtered_pairs(scene, mechanism)}
    avoidable = [hit for hit in fat if sweeper.is_robot and not sweeper.has_one_freedom(hit.bodies)]
    findings = (
        *_wrong_mechanism(sweeper, wrong),
        *rubbing_parts(linkage, sweeper.blamed(swept.rubs)),
        *(
            fat_collider(linkage, hit, frozenset(hit.bodies) in filtered, hit in avoidable)
            for hit in _one_per_pair(fat)
        ),
        *obstructed_joints(linkage, obstructions),
        *blocked_ranges(linkage),
        *opening_gaps(linkage, gaps, thresholds),
        *map(rest_overlap, swept.deep_overlaps),
        *map(socket_filtered, swept.sockets),
    )
    clear = clear_ranges(linkage, [*first_contacts([*swept.collisions, *avoidable]), *swept.stops])
    return SweepProof(linkage.ranges, clear, swept.overlaps, tuple(wrong), tuple(obstructions), fat, gaps, findings)


def _one_per_pair(collisions: Sequence[Collision]) -> list[Collision]:
    return [next(group) for _, group in groupby(collisions, key=lambda hit: hit.bodies)]


def _wrong_mechanism(sweeper: Sweeper, collisions: Sequence[Collision]) -> Iterator[Finding]:
    """One finding per joint, for the bodies that meet first."""
    linkage = sweeper.linkage
    clear = clear_ranges(linkage, first_contacts(collisions))
    for name in dict.fromkeys(hit.leg.joint for hit in collisions):
        own = [hit for hit in collisions if hit.leg.joint == name]
        first = min(own, key=lambda hit: abs(hit.first - linkage.rest[hit.leg.joint]))
        yield visual_collision(linkage, first, diagnose(sweeper, first, clear[name]))


def _collider_contacts(hulls: Sweeper, passages: Sequence[Passage]) -> Iterator[Collision]:
    """The first place, for each pair and leg, where colliders sink into each other although the visual parts pass."""
    for pair, group in groupby(passages, key=lambda passage: passage.bodies):
        if not all(name in hulls.surfaces for name in pair):
            continue
        legs = [Leg(passage.joint, passage.end) for passage in group]
        depth = hulls.thresholds.start_penetration_mm * 1e-3
        allowed = Leeway(depth, depth)
        yield from hulls.collisions(pair, legs, hulls.sweep(pair, legs, allowed, excuse_rest=False), allowed)
