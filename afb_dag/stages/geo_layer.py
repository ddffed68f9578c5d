"""The stage that writes `geo.usda`."""

from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.openusd.geometry import geometry_files


def geo_layer(source_geometry: Scene, *, name: str) -> Result[None]:
    """The USD layer of the bodies' reference pose and visual surface."""
    return Result(None, files=geometry_files(name, source_geometry))
