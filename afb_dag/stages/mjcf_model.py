"""The stage that writes the MJCF and the URDF."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.meshes import visual_files
from afb_dag.formats.mjcf.write.writer import write_mjcf
from afb_dag.formats.urdf.write.writer import write_urdf
from afb_dag.model.colliders import Collider
from afb_dag.model.exports import MjcfModel, Visual, mjcf_path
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


def mjcf_model(
    source_geometry: Scene,
    mtl_layer: Sequence[Surface],
    mechanism: Mechanism,
    collider: Mapping[str, Collider],
    mass_record: MassRecord,
    material_record: MaterialRecord,
    grasps: Sequence[Grasp],
    memo: Memo,
    *,
    name: str,
    profile: Profile,
    simulation: SimulationSettings,
) -> Result[MjcfModel | None]:
    """The MuJoCo model, one more for each configuration of contents, and a URDF for planners."""
    if not has_physics(profile):
        return Result(None)
    visuals, mesh_files = _visuals(name, source_geometry, mtl_layer, memo)

    def model_with(mass: MassRecord) -> MjcfModel:
        return write_mjcf(
            name,
            source_geometry,
            mechanism,
            collider,
            mass,
            material_record,
            simulation.untuned,
            simulation.tuning,
            grasps,
            visuals,
        )

    model = model_with(mass_record)
    files = {mjcf_path(name): model.xml.encode()} | {f"mjcf/{path}": data for path, data in mesh_files.items()}
    for configuration, masses in mass_record.configurations.items():
        filled = replace(mass_record, bodies={**mass_record.bodies, **masses})
        files[mjcf_path(name, configuration)] = model_with(filled).xml.encode()
    urdf = write_urdf(name, source_geometry, mechanism, collider, mass_record.bodies, visuals)
    return Result(model, files=files | {f"urdf/{path}": data for path, data in urdf.items()})


def _visuals(item: str, scene: Scene, surfaces: Sequence[Surface], memo: Memo) -> tuple[list[Visual], dict[str, bytes]]:
    names = Names.of(item, scene)
    visuals: list[Visual] = []
    files: dict[str, bytes] = {}
    for body in scene.bodies:
        if body.parts:
            more_visuals, more_files = memo(
                visual_files, body.name, names.in_body(body.name, "visual"), body.parts, surfaces
            )
            visuals += more_visuals
            files |= more_files
    return visuals, files
