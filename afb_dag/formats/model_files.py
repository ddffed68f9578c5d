"""The MJCF and URDF documents of a package."""

from collections.abc import Sequence
from dataclasses import replace

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.write.fittings import with_fittings
from afb_dag.formats.mjcf.write.writer import write_mjcf
from afb_dag.formats.urdf.write.writer import write_urdf
from afb_dag.model.exports import MjcfModel, Visual, mjcf_path
from afb_dag.model.grasps import Grasp
from afb_dag.model.settings.runtime import SimulationSettings


def model_files(
    item: ExportedItem, simulation: SimulationSettings, grasps: Sequence[Grasp], visuals: Sequence[Visual]
) -> tuple[MjcfModel, dict[str, bytes]]:
    """The model that the scenarios command, and the files of it, of each configuration's model and of the URDF.

    Only the files have the source's fittings. The model has the drives that stand for them, and no contents.
    """
    model = write_mjcf(item, simulation, grasps, visuals)
    model = replace(model, fitted_xml=with_fittings(model.xml, item, simulation.tuned()))
    files = {mjcf_path(item.name): model.fitted_xml.encode()}
    for configuration in item.mass.configurations:
        filled = write_mjcf(item.configured(configuration), simulation, grasps, visuals)
        files[mjcf_path(item.name, configuration)] = with_fittings(filled.xml, item, simulation.tuned()).encode()
    return model, files | {f"urdf/{path}": data for path, data in write_urdf(item, visuals).items()}
