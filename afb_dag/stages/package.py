"""The stage that completes, checks and seals a package."""

from collections.abc import Mapping, Sequence

from afb_dag.approval.seal import checksum_files
from afb_dag.checks.manifest import MANIFEST, physics_manifest, simulation_manifest, validation_manifest
from afb_dag.checks.readback.mjcf_check import check_mjcf
from afb_dag.checks.readback.records import Records
from afb_dag.checks.readback.usd_check import check_usd
from afb_dag.checks.verdicts import Results, evidence_files, status_of, verdicts
from afb_dag.formats.usd.write.opinions import proposals_file
from afb_dag.formats.usd.write.root import root_file, simready_metadata
from afb_dag.model.claims import Review
from afb_dag.model.colliders import Collider
from afb_dag.model.exports import OwnedLayer
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.plain import to_json
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.about import About
from afb_dag.model.settings.item import Profile
from afb_dag.model.settings.tasks import Runtime, Tuning
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.materials.assignment import assign_contacts


def package(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    mechanism: Mechanism,
    collider: Mapping[str, Collider],
    mass_record: MassRecord,
    material_record: MaterialRecord,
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
    runtime: str,
    runtimes: Mapping[str, Runtime],
    tuning: Sequence[Tuning],
) -> Result[str]:
    """The finished package, reopened in USD and MuJoCo and compared with its records, and its status."""
    physical = profile != "appearance_mesh"
    shapes = assign_contacts(source_geometry, collider, material_record) if physical else {}
    records = Records(name, source_geometry, mechanism if physical else Mechanism(), shapes, mass_record)
    proposals = proposals_file(name, [phy_layer, art_layer, sem_layer], bool(review.pending))
    files = {path: content for result in results.values() for path, content in result.files.items()} | proposals

    metadata = simready_metadata(name, source_name, about, source_geometry, mass_record, review)
    findings = check_usd(records, files | root_file(name, files, "unchecked", metadata))
    if physical:
        findings += check_mjcf(records, files, tuning, memo)
    status = status_of(results, findings, bool(proposals))
    figures = verdicts(results)

    evidence = evidence_files({**results, "package": Result(status, tuple(findings), figures)})
    manifest = physics_manifest(records, repaired_mesh, collider, review)
    manifest |= {"status": status, "profile": profile, "results": figures, "evidence": sorted(evidence)}
    if physical:
        manifest["simulation"] = simulation_manifest(name, runtime, runtimes.get(runtime, Runtime()), tuning)
        manifest["validation"] = validation_manifest(results["scenarios"].evidence)
    added = proposals | root_file(name, files, status, metadata) | evidence | {MANIFEST: to_json(manifest)}
    return Result(status, tuple(findings), figures, files=added | checksum_files(files | added))
