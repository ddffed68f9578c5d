"""The stage that writes the MJCF and the URDF."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.copies import repeated_parts
from afb_dag.formats.mjcf.write.meshes import visual_files
from afb_dag.formats.model_files import model_files
from afb_dag.model.colliders import Collider
from afb_dag.model.exports import MjcfModel, Visual
from afb_dag.model.findings import Finding
from afb_dag.model.grasps import Grasp
from afb_dag.model.joints import Mechanism
from afb_dag.model.look import Surface
from afb_dag.model.mass import MassRecord
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Profile
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.physics.materials.assignment import assign_contacts


def mjcf_model(
    source_geometry: Scene,
    mtl_layer: Sequence[Surface],
    drives: Mechanism,
    collider: Mapping[str, Collider],
    mass_record: MassRecord,
    material_record: MaterialRecord,
    grasps: Sequence[Grasp],
    memo: Memo,
    *,
    name: str,
    profile: Profile,
    simulation: SimulationSettings,
    max_triangles: int | None = None,
) -> Result[MjcfModel | None]:
    """The MuJoCo model, one more for each configuration of contents, and a URDF for planners."""
    light = _lightened(name, source_geometry, mtl_layer, max_triangles, memo)
    if not has_physics(profile):
        return Result(None, light.findings, light.figures, files=light.files)
    visuals, mesh_files = _visuals(name, light.record, mtl_layer, memo)
    shapes = assign_contacts(source_geometry, collider, material_record)
    item = ExportedItem(name, source_geometry, drives, shapes, mass_record)
    model, files = model_files(item, simulation, grasps, visuals)
    files |= {f"mjcf/{path}": data for path, data in mesh_files.items()}
    return Result(model, light.findings, light.figures, files={**files, **light.files})


def _lightened(name: str, scene: Scene, surfaces: Sequence[Surface], most: int | None, memo: Memo) -> Result[Scene]:
    if most is None:
        return Result(scene)
    # Imported here because they load libigl, scipy and USD, which the models do not need otherwise.
    from afb_dag.formats.usd.write.light import light_files
    from afb_dag.geometry.decimation import measured_decimation, triangle_count

    light, deviation_m = memo(measured_decimation, scene, most)
    count = triangle_count(light)
    findings = []
    if count > most:
        message = f"The visuals keep {count} triangles, since every part keeps its outline and its materials."
        findings.append(Finding("visual_over_limit", "warning", message, "Raise `visual.max_triangles`.", f"<= {most}"))
    figures = {"visual_triangles": count, "visual_deviation_mm": round(1e3 * deviation_m, 4)}
    return Result(light, tuple(findings), figures, files=light_files(name, light, surfaces))


def _visuals(item: str, scene: Scene, surfaces: Sequence[Surface], memo: Memo) -> tuple[list[Visual], dict[str, bytes]]:
    names = Names.of(item, scene)
    visuals: list[Visual] = []
    files: dict[str, bytes] = {}
    groups = repeated_parts(scene)
    shared = {copy.part for group in groups for copy in group}
    for body in scene.bodies:
        if parts := [part for part in body.parts if part not in shared]:
            more_visuals, more_files = memo(
                visual_files, body.name, names.in_body(body.name, "visual"), parts, surfaces
            )
            visuals += more_visuals
            files |= more_files
    for index, group in enumerate(groups):
        originals, more_files = memo(visual_files, "", names.in_item(f"shared_{index}"), [group[0].part], surfaces)
        for copy in group:
            visuals += [replace(one, body=copy.body, body_from_mesh=copy.body_from_original) for one in originals]
        files |= more_files
    return visuals, files
