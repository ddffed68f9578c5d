"""The stage that writes `art.usda`."""

from dataclasses import replace

from afb_dag.formats.usd.write.articulation import write_articulation
from afb_dag.formats.usd.write.opinions import Opinions
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.claims import Review
from afb_dag.model.exports import OwnedLayer
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Mechanism
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Profile


def art_layer(
    source_geometry: Scene, drives: Mechanism, review: Review, *, name: str, profile: Profile
) -> Result[OwnedLayer]:
    """The USD layer of the joints, drives and constraints that are approved."""
    opinions = Opinions.new(name, review)
    if not has_physics(profile):
        return opinions.result("art")
    write_articulation(opinions, PrimPaths.of(name, source_geometry), source_geometry, drives)
    findings = tuple(
        Finding(
            "tendon_only_in_mjcf",
            "warning" if tendon.drive else "info",
            f"The tendon {tendon.name} acts only in the MJCF: UsdPhysics and URDF have no tendons.",
            "To move its joints in USD, give one a `drive` under `joints` in item.yaml.",
            place=tendon.name,
        )
        for tendon in drives.tendons
    )
    return replace(opinions.result("art"), findings=findings)
