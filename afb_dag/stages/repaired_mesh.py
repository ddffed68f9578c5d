"""The stage that turns each body's visual surface into a solid."""

from afb_dag.geometry.canonical import canonical, checksum
from afb_dag.geometry.meshes import body_surface
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Profile
from afb_dag.model.solids import RepairedMesh, Solid


def repaired_mesh(source_geometry: Scene, *, profile: Profile) -> Result[dict[str, RepairedMesh]]:
    """Each body's surface in canonical form, its geometry checksum, and the solid that it bounds."""
    sources = {body.name: canonical(body_surface(body)) for body in source_geometry.bodies if body.parts}
    solid = profile != "appearance_mesh"
    return Result({name: RepairedMesh(m, checksum(m), Solid(m) if solid else None) for name, m in sources.items()})
