"""The MJCF and URDF documents of a package."""

from collections.abc import Sequence

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.write.include import include_xml
from afb_dag.formats.mjcf.write.writer import write_mjcf
from afb_dag.formats.urdf.write.writer import write_urdf
from afb_dag.model.exports import MjcfModel, Visual, include_path, mjcf_path
from afb_dag.model.grasps import Grasp
from afb_dag.model.settings.runtime import SimulationSettings


def model_files(
    item: ExportedItem, simulation: SimulationSettings, grasps: Sequence[Grasp], visuals: Sequence[Visual]
) -> tuple[MjcfModel, dict[str, bytes]]:
    """The model without contents, and the files of it, of each configuration's model and of the URDF."""
    models = {
        configuration: write_mjcf(item.configured(configuration), simulation, grasps, visuals)
        for configuration in (None, *item.mass.configurations)
    }
    files = {f"urdf/{path}": data for path, data in write_urdf(item, visuals).items()}
    for configuration, model in models.items():
        path = mjcf_path(item.name, configuration)
        files[path] = model.xml.encode()
        files[include_path(item.name, configuration)] = include_xml(model.xml, path).encode()
    return models[None], files
