"""`light/NAME.usda`: the package's stage with lighter visuals over the source's, which stay in `geo.usda`."""

from collections.abc import Sequence

from pxr import Sdf

from afb_dag.formats.usd.write.geometry import put_part
from afb_dag.formats.usd.write.layers import layer_bytes, layer_files, new_layer
from afb_dag.formats.usd.write.looks import looks_layer
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.formats.usd.write.specs import define
from afb_dag.model.look import Surface
from afb_dag.model.scene import Scene
from afb_dag.physics.materials.looks import plan_looks

LIGHT_LAYER = "layers/light.usda"


def light_files(item: str, light: Scene, surfaces: Sequence[Surface]) -> dict[str, bytes]:
    """The looks are stated again, since their subsets list faces."""
    paths = PrimPaths.of(item, light)
    layer = looks_layer(item, paths, plan_looks(light, surfaces))
    for body in light.bodies:
        for part in body.parts:
            put_part(define(layer, paths.part(body.name, part.name), "Mesh"), part)
    return light_root(item, layer)


def light_root(item: str, visuals: Sdf.Layer) -> dict[str, bytes]:
    root = new_layer(item)
    root.subLayerPaths = [f"../{LIGHT_LAYER}", f"../{item}.usda"]
    return layer_files("light", visuals) | {f"light/{item}.usda": layer_bytes(root)}
