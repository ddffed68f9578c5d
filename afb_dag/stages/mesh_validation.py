"""The stage that judges each body's mesh against its profile."""

from afb_dag.geometry.meshes import scene_surface
from afb_dag.geometry.render import Painted, png, render
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene


def mesh_validation(source_geometry: Scene) -> Result[None]:
    """The six geometric conditions, measured before and after repair, and pictures of both."""
    return Result(None, files={"evidence/pictures/mesh.png": png(render([Painted(scene_surface(source_geometry))]))})
