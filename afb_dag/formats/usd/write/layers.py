"""Layers as bytes, and a package's files as a composed stage."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pxr import Sdf, Usd

from afb_dag.model.exports import unpacked
from afb_dag.model.names import identifier

PROPOSALS = "layers/proposals.usda"
LAYERS = (PROPOSALS, *(f"layers/{owner}.usda" for owner in ("sem", "art", "phy", "mtl", "geo")))
"""The root layer's sublayers, strongest first."""
LONGEST_TEXT_ARRAY = 64
"""NVIDIA's validator fails a text layer that holds a longer one."""


def new_layer(item: str) -> Sdf.Layer:
    """An empty layer in memory. Each states the units, since a layer that is opened alone inherits none."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.defaultPrim = identifier(item)
    for key, value in {"metersPerUnit": 1.0, "kilogramsPerUnit": 1.0, "upAxis": "Z"}.items():
        layer.pseudoRoot.SetInfo(key, value)
    return layer


def layer_bytes(layer: Sdf.Layer) -> bytes:
    """The content of a .usda file."""
    return str(layer.ExportToString()).encode()


def layer_files(owner: str, layer: Sdf.Layer) -> dict[str, bytes]:
    """`layers/OWNER.usda`. Any long arrays are moved out of `layer`, into a binary sublayer beside it."""
    arrays = new_layer(layer.defaultPrim)
    prims = deque(layer.rootPrims)
    moved = False
    while prims:
        prim = prims.popleft()
        prims += prim.nameChildren
        # The weakest layer sets the order of children, so it names them all.
        Sdf.CreatePrimInLayer(arrays, prim.path)
        for attribute in list(prim.attributes):
            if attribute.typeName.isArray and len(attribute.default or ()) > LONGEST_TEXT_ARRAY:
                Sdf.CopySpec(layer, attribute.path, arrays, attribute.path)
                prim.RemoveProperty(attribute)
                moved = True
    if not moved:
        return {f"layers/{owner}.usda": layer_bytes(layer)}
    layer.subLayerPaths = [f"./{owner}.usdc"]
    with TemporaryDirectory() as folder:  # USD writes its binary format only to disk.
        crate = Path(folder, "layer.usdc")
        arrays.Export(str(crate))
        return {f"layers/{owner}.usda": layer_bytes(layer), f"layers/{owner}.usdc": crate.read_bytes()}


def layer_from_text(text: str) -> Sdf.Layer:
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(text)
    return layer


def root_layer(item: str, files: Mapping[str, bytes]) -> Sdf.Layer:
    """A layer that stacks those of `LAYERS` that are among `files`."""
    layer = new_layer(item)
    layer.subLayerPaths = [f"./{path}" for path in LAYERS if path in files]
    return layer


@contextmanager
def open_stage(item: str, files: Mapping[str, bytes]) -> Iterator[Usd.Stage]:
    """Compose files that are named as in a package. Without a root layer among them, one is made.

    They go to a new folder each time, because USD caches layers by path.
    """
    root = f"{item}.usda"
    with unpacked({root: layer_bytes(root_layer(item, files)), **files}) as folder:
        yield Usd.Stage.Open(str(folder / root))
