"""The stage that settles an item's joints."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from afb_dag.formats.settled_fittings import with_settled_fittings
from afb_dag.model.bindings import bind_evidence
from afb_dag.model.errors import CheckError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Mechanism
from afb_dag.model.names import identifier
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Base, Profile
from afb_dag.model.settings.joints import JointSettings, JointThresholds, LatchSettings
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.articulation.assembly import (
    with_base,
    with_follower_armatures,
    with_free_followers,
    with_joints,
    with_latches,
)
from afb_dag.physics.articulation.claims import mechanism_claims
from afb_dag.physics.articulation.contract import check_contract
from afb_dag.physics.articulation.kinematics import moving_joints

if TYPE_CHECKING:
    from afb_dag.physics.articulation.from_motion import JointProposal

_UNWRITABLE = (
    "joint_rotation_not_unit",
    "joint_limits_not_finite",
    "joint_limits_reversed",
    "joint_limits_empty",
    "joint_value_invalid",
)
"""Breaches of the contract with which an engine would refuse the model. The others leave a package to inspect."""


def mechanism(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    item_files: Files,
    memo: Memo,
    *,
    profile: Profile,
    joints: Mapping[str, JointSettings],
    latches: Mapping[str, LatchSettings],
    base: Base | None,
    joint_limits: JointThresholds,
) -> Result[Mechanism]:
    """The source's joints with those of item.yaml laid over them, a claim for each, and what the colliders must
    keep clear. Bodies that overlap at rest get a contact filter.
    """
    if not has_physics(profile):
        return Result(Mechanism())
    scene = source_geometry
    proposals: dict[str, JointProposal] = {}
    if any(keys.from_motion for keys in joints.values()):
        # Imported here, like the sweep below, because a rigid item needs neither.
        from afb_dag.formats.motion_files import with_proposals

        joints, proposals = with_proposals(scene, joints, item_files, memo)
    built = with_latches(scene, with_base(scene, with_joints(scene, joints), base), latches)
    built, findings = with_free_followers(built)
    built, additions = with_follower_armatures(scene, built)
    built, losses = with_settled_fittings(scene, scene.mechanism, built)
    findings += [*additions, *losses]
    faults = [finding for finding in check_contract(scene, built, joint_limits) if finding.severity == "error"]
    if unwritable := next((fault for fault in faults if fault.code in _UNWRITABLE), None):
        raise CheckError(unwritable.code, unwritable.message, unwritable.remedy)
    if moving_joints(built) and not faults:
        built = _swept(scene, built, repaired_mesh, joint_limits, memo)
    named = {name: keys.evidence for group in (joints, latches) for name, keys in group.items()}
    evidence = {identifier(name): bind_evidence(files, item_files) for name, files in named.items()}
    checksums = {name: repaired.geometry_checksum for name, repaired in repaired_mesh.items()}
    excluded = {name: keys.joint for name, keys in latches.items() if keys.out_of_scope}
    findings += _frictionless(built)
    findings += [_proposed(name, proposal) for name, proposal in proposals.items()]
    findings += [_out_of_scope(name, joint) for name, joint in excluded.items()]
    return Result(
        replace(built, claims=mechanism_claims(scene, built, checksums, evidence, proposals.keys())),
        tuple(findings),
        {"joints": len(moving_joints(built))},
        {"from_motion": proposals, "latches_out_of_scope": excluded} if proposals or excluded else None,
    )


def _swept(
    scene: Scene, built: Mechanism, meshes: Mapping[str, RepairedMesh], limits: JointThresholds, memo: Memo
) -> Mechanism:
    from afb_dag.physics.articulation.concessions import motion_claims
    from afb_dag.physics.articulation.gaps import joint_gaps
    from afb_dag.physics.articulation.linkage import Linkage
    from afb_dag.physics.articulation.sweep import Sweeper

    surfaces = {name: repaired.source for name, repaired in meshes.items()}
    checksums = {name: repaired.geometry_checksum for name, repaired in meshes.items()}
    linkage = Linkage(scene, built)
    sweeper = Sweeper(linkage, surfaces, limits, memo)
    swept = sweeper.from_rest()
    gaps = joint_gaps(linkage, surfaces, memo)
    return replace(
        built,
        filtered_pairs=(*built.filtered_pairs, *swept.filtered_pairs),
        passages=swept.passages,
        motion_claims=tuple(motion_claims(linkage, sweeper.blamed(swept.collisions), gaps, limits, checksums)),
    )


def _frictionless(built: Mechanism) -> list[Finding]:
    """A linkage is left out, since one joint's friction or drive holds all of it."""
    coupled = {name for joint in built.joints if joint.mimic for name in (joint.name, joint.mimic.joint)}
    coupled |= {name for tendon in built.tendons for name, _ in tendon.joints}
    for actuator in built.fittings.of("actuator") if built.fittings else ():
        coupled |= {name for _, name in actuator.references()}
    return [
        Finding(
            "joint_frictionless",
            "warning",
            f"The joint {joint.name} has no friction, damping or drive, so it moves at a touch and never settles.",
            f"Give `{'friction_nm' if joint.kind == 'revolute' else 'friction_n'}` under `joints.{joint.name}`.",
            place=joint.name,
        )
        for joint in moving_joints(built)
        if not (joint.friction or joint.damping or joint.drive or joint.name in coupled or built.loops)
    ]


def _proposed(name: str, proposal: "JointProposal") -> Finding:
    message = (
        f"From its motion, the joint {name} is proposed as {proposal.kind}, with a residual of "
        f"{proposal.residual_m * 1e3:.2f} mm. Its limits are only the range that was observed."
    )
    if proposal.alternatives:
        message += f" The part is symmetric, so {proposal.alternatives} other hinges fit as well."
    return Finding("joint_from_motion", "info", message, "Check it in the picture before you approve it.", place=name)


def _out_of_scope(latch: str, joint: str) -> Finding:
    message = f"The latch {latch} on {joint} is declared out of scope, and is not simulated."
    return Finding("latch_out_of_scope", "info", message, place=joint)
