"""The stage that completes, checks and seals a package."""

from afb_dag.approval.seal import checksum_files
from afb_dag.checks.manifest import physics_manifest, simulation_manifest, validation_manifest
from afb_dag.checks.readback.mjcf_check import check_mjcf
from afb_dag.checks.readback.urdf_check import check_urdf
from afb_dag.checks.readback.usd_check import check_usd
from afb_dag.checks.verdicts import Results, evidence_files, status_of, verdicts
from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.usd.write.opinions import proposals_file
from afb_dag.formats.usd.write.root import root_file, simready_metadata
from afb_dag.model.claims import Review
from afb_dag.model.exports import MANIFEST, OwnedLayer
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.plain import to_json
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Memo, Result
from afb_dag.model.settings.about import About
from afb_dag.model.settings.item import Profile
from afb_dag.model.settings.runtime import SimulationSettings


def package(
    physics: ItemPhysics,
    review: Review,
    phy_layer: OwnedLayer,
    art_layer: OwnedLayer,
    sem_layer: OwnedLayer,
    results: Results,
    memo: Memo,
    *,
    name: str,
    source_name: str,
    about: About,
    profile: Profile,
    simulation: SimulationSettings,
) -> Result[str]:
    """The finished package, with its USD, MJCF and URDF reopened and compared with its records, and its status."""
    physical = has_physics(profile)
    item = ExportedItem.of(name, physics)
    proposals = proposals_file(name, [phy_layer, art_layer, sem_layer], bool(review.pending))
    files = {path: content for result in results.values() for path, content in result.files.items()} | proposals

    metadata = simready_metadata(name, source_name, about, physics.scene, physics.masses, review)
    findings = check_usd(item, files | root_file(name, files, "unchecked", metadata))
    if physical:
        findings += check_mjcf(item, files, simulation.tuning, memo)
        findings += check_urdf(item, files)
    status = status_of(results, findings, bool(proposals))
    figures = verdicts(results)

    evidence = evidence_files({**results, "package": Result(status, tuple(findings), figures)})
    manifest = physics_manifest(item, physics.meshes, physics.colliders, review)
    manifest |= {"status": status, "profile": profile, "results": figures, "evidence": sorted(evidence)}
    if physical:
        manifest["simulation"] = simulation_manifest(name, simulation.runtime, simulation.untuned, simulation.tuning)
        manifest["validation"] = validation_manifest(results["scenarios"].evidence)
    added = proposals | root_file(name, files, status, metadata) | evidence | {MANIFEST: to_json(manifest)}
    return Result(status, tuple(findings), figures, files=added | checksum_files(files | added))
