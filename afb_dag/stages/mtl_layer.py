"""The stage that writes how an item looks."""

from afb_dag.formats.usd.write.layers import layer_files
from afb_dag.formats.usd.write.looks import looks_layer
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Profile
from afb_dag.physics.materials.looks import plan_looks, surface_indices
from afb_dag.physics.materials.materialx import materialx_document
from afb_dag.physics.materials.textures import TextureShelf
from afb_dag.physics.materials.textures_images import shrunk


def mtl_layer(
    source_geometry: Scene, source_files: Files, *, name: str, profile: Profile, max_texture_px: int | None = None
) -> Result[tuple[Surface, ...]]:
    """The optical materials, as UsdPreviewSurface and as MaterialX Standard Surface, with their images."""
    shelf = TextureShelf(source_files)
    mapped = surface_indices(source_geometry, with_uvs=True)
    surfaces = shelf.resolve(source_geometry.surfaces, mapped)
    looks = plan_looks(source_geometry, surfaces)
    files = {
        **layer_files("mtl", looks_layer(name, PrimPaths.of(name, source_geometry), looks)),
        "layers/mtl.mtlx": materialx_document(looks),
        **shelf.files,
    }
    if has_physics(profile):
        files |= shelf.mujoco_files(surfaces)
    if max_texture_px:
        files |= {path: shrunk(data, max_texture_px) for path, data in files.items() if "textures/" in path}
    unmapped = [
        Finding(
            "texture_without_uvs",
            "warning",
            f"The material {surfaces[index].name} has textures, but faces that use it have no UVs to place them by.",
            "Export the mesh with its texture coordinates.",
            place=surfaces[index].name,
        )
        for index in sorted(surface_indices(source_geometry, with_uvs=False))
        if source_geometry.surfaces[index].maps
    ]
    figures = {"looks": len(looks), "textures": sum(path.startswith("textures/") for path in files)}
    return Result(surfaces, (*shelf.findings, *unmapped), figures, [look.surface for look in looks], files)
