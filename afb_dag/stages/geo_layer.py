"""The stage that writes `geo.usda`."""

from afb_dag.formats.usd.write.geometry import bodies_layer, geometry_files
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene


def geo_layer(source_geometry: Scene, *, name: str) -> Result[str]:
    """The USD layer of the bodies' reference pose and visual surface.

    The record is the layer without its meshes.
    """
    return Result(bodies_layer(name, source_geometry).ExportToString(), files=geometry_files(name, source_geometry))
