"""Layers as bytes, and a package's files as a composed stage."""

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


def new_layer(item: str) -> Sdf.Layer:
    """An empty layer in memory. Each states the units, since a layer that is opened alone inherits none."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.defaultPrim = identifier(item)
    for key, value in {"metersPerUnit": 1.0, "kilogramsPerUnit": 1.0, "upAxis": "Z"}.items():
        layer.pseudoRoot.SetInfo(key, value)
    return layer


def new_stage(item: str) -> Usd.Stage:
    """A stage over one new layer, for authoring through the schema classes."""
    return Usd.Stage.Open(new_layer(item))


def layer_bytes(layer: Sdf.Layer) -> bytes:
    """The content of a .usda file."""
    return str(layer.ExportToString()).encode()


def crate_bytes(layer: Sdf.Layer) -> bytes:
    """The content of a .usdc file, which USD can only write to disk."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "layer.usdc")
        layer.Export(str(path))
        return path.read_bytes()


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
