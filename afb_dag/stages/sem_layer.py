"""The stage that writes `sem.usda`."""

from collections.abc import Sequence
from dataclasses import replace

from afb_dag.formats.usd.write.opinions import Opinions
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.formats.usd.write.semantics import write_grasps, write_labels, write_material_labels
from afb_dag.geometry.meshes import scene_surface
from afb_dag.geometry.render.drawing import Painted, png, render
from afb_dag.model.arrays import Mesh
from afb_dag.model.claims import Review
from afb_dag.model.exports import OwnedLayer
from afb_dag.model.grasps import Grasp
from afb_dag.model.look import Surface
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.about import About
from afb_dag.physics.materials.looks import plan_looks


def sem_layer(
    source_geometry: Scene,
    mtl_layer: Sequence[Surface],
    grasps: Sequence[Grasp],
    review: Review,
    memo: Memo,
    *,
    name: str,
    about: About,
    material: str | None,
) -> Result[OwnedLayer]:
    """The USD layer of labels and approved grasps, and for an item with a category, an asset browser's thumbnail."""
    opinions = Opinions.new(name, review)
    paths = PrimPaths.of(name, source_geometry)
    write_labels(opinions.accepted, paths, about)
    write_grasps(opinions, paths, grasps)
    if not about.category:
        return opinions.result("sem")
    looks = [look.surface.name for look in plan_looks(source_geometry, mtl_layer)]
    write_material_labels(opinions.accepted, paths, looks, material)
    result = opinions.result("sem")
    picture = memo(thumbnail, scene_surface(source_geometry))
    return replace(result, files={**result.files, f".thumbs/256x256/{name}.usda.png": picture})


def thumbnail(surface: Mesh) -> bytes:
    return png(render([Painted(surface)], size=256))
