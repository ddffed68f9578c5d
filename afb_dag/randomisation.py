"""Domain-randomisation tables, from the records of the last build."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from afb_dag.engine.outputs import Outputs
from afb_dag.formats.mjcf.naming import Names
from afb_dag.model.errors import UsageError
from afb_dag.model.exports import shape_name
from afb_dag.model.mass import BodyMass, MassRecord
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.names import identifier, suggestion
from afb_dag.model.scene import Scene
from afb_dag.physics.mass.pieces import quantities
from afb_dag.physics.mass.sampling import sample_masses
from afb_dag.physics.materials.assignment import assign_contacts
from afb_dag.physics.materials.sampling import Draws, sample_contact, sample_property


def sample(
    out: str | Path, name: str, count: int = 100, seed: int = 0, configuration: str | None = None
) -> pd.DataFrame:
    """One row per sample of the item `name` in the output folder `out`, and a column `BODY.QUANTITY` per value.

    The first rows for a seed are the same whatever `count` is. `afb_dag.apply_sample` applies a row to a model.
    """
    if count < 1:
        raise UsageError("sample_count", f"{count} samples cannot be drawn.", "Ask for at least one.")
    outputs = Outputs(out)
    draws = Draws(seed, count)
    scene: Scene = outputs.record(name, "source_geometry")
    materials: MaterialRecord = outputs.record(name, "material_record")
    bodies = _masses(outputs, name, configuration)
    names = Names.of(name, scene)
    groups: dict[str, Mapping[str, object]] = {
        names.bodies[body]: columns | sample_contact(materials.bodies[body], draws)
        for body, columns in sample_masses(bodies, draws).items()
    }
    if materials.parts:
        shapes = assign_contacts(scene, outputs.record(name, "collider"), materials)
        for body in scene.bodies:
            for part in (part.name for part in body.parts if part.name in materials.parts):
                own = materials.parts[part]
                members = enumerate(shapes[body.name])
                geoms = [
                    names.in_body(body.name, shape_name(at, shape)) for at, (shape, used) in members if used is own
                ]
                groups[f"{names.bodies[body.name]}.{part}"] = {**sample_contact(own, draws), "geoms": " ".join(geoms)}
    # A thermal model's density must not be drawn low for an item that is drawn heavy.
    mass_stream = quantities(next(iter(bodies.values())).pieces)[0].name
    groups["nonvisual"] = {
        claim.subject: sample_property(claim, draws, mass_stream if claim.subject == "item/density_kg_m3" else claim.id)
        for claim in materials.nonvisual
        if "range" in claim.values
    }
    table = {f"{group}.{key}": values for group, columns in groups.items() for key, values in columns.items()}
    return pd.DataFrame(table, index=pd.Index(np.arange(count), name="sample"))


def _masses(outputs: Outputs, name: str, configuration: str | None) -> Mapping[str, BodyMass]:
    result = outputs.result(name, "mass_record")
    record: MassRecord = result.record
    for finding in result.findings:
        if finding.severity == "error":
            raise UsageError(finding.code, f"`{name}` cannot be sampled. {finding.message}", finding.remedy)
    if not record.bodies:
        raise UsageError("sample_no_physics", f"`{name}` is an appearance mesh, which has no mass to sample.")
    if configuration is None:
        return record.bodies
    if identifier(configuration) not in record.configurations:
        known = suggestion(configuration, record.configurations)
        raise UsageError("unknown_configuration", f"`{name}` has no configuration `{configuration}`.", known)
    return {**record.bodies, **record.configurations[identifier(configuration)]}
