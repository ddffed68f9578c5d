"""Rigid bodies and their mass properties, with a variant for each configuration of contents."""

from collections.abc import Mapping

from afb_dag.formats.usd.write.opinions import Opinions
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.formats.usd.write.specs import apply, over, put, quaternion
from afb_dag.model.exports import exported_inertial
from afb_dag.model.mass import BodyMass, MassRecord
from afb_dag.model.names import unique_identifiers
from afb_dag.physics.mass.inertia import principal_axes

VARIANT_SET = "configuration"


def variant_names(mass: MassRecord) -> dict[str | None, str]:
    """The variant of each configuration. The key None is the item without contents, which is selected."""
    names: dict[str | None, str] = {name: name for name in mass.configurations}
    return {None: unique_identifiers(["default"], reserved=names.values())[0], **names}


def write_masses(opinions: Opinions, paths: PrimPaths, mass: MassRecord) -> None:
    """A plain opinion is stronger than any variant's, so a body whose mass varies has it in the variants alone."""
    varying = {body for masses in mass.configurations.values() for body in masses}
    for body in paths.body_names:
        if body not in varying:
            _write_body(opinions, paths.body(body), body, mass.bodies)
    if not mass.configurations:
        return
    variants = variant_names(mass)
    for configuration, variant in variants.items():
        prefix = f"{paths.root}{{{VARIANT_SET}={variant}}}"
        over(opinions.accepted, prefix)
        masses = {**mass.bodies, **(mass.configurations[configuration] if configuration else {})}
        for body in sorted(varying):
            _write_body(opinions, prefix + paths.body(body).removeprefix(f"{paths.root}/"), body, masses)
    root = over(opinions.accepted, paths.root)
    root.variantSetNameList.prependedItems = [VARIANT_SET]
    root.variantSelections[VARIANT_SET] = variants[None]


def _write_body(opinions: Opinions, path: str, body: str, masses: Mapping[str, BodyMass]) -> None:
    """A body is enabled by the layer that states its mass. A bare frame follows the others."""
    stated = [masses[body]] if body in masses else masses.values()
    spec = over(opinions.layer_for(entry.claim for entry in stated), path)
    inertial = exported_inertial(masses, body)
    moments, axes = principal_axes(inertial.inertia_kg_m2)
    apply(spec, "PhysicsRigidBodyAPI", "PhysicsMassAPI")
    values = {
        "physics:rigidBodyEnabled": True,
        "physics:mass": inertial.mass_kg,
        "physics:centerOfMass": inertial.centre_m,
        "physics:diagonalInertia": moments,
        "physics:principalAxes": quaternion(axes),
    }
    put(spec, values)
    if body in masses and not masses[body].rigid:
        put(spec, {"afb:excludedClaim": "Dynamics: the contents are liquid or loose, and these values hold at rest."})
