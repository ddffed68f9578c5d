"""Counts what USD would compose from a file, from its layers alone. Composition itself cannot be interrupted."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pxr import Sdf, Tf

from afb_dag.formats.limits import check_depth, check_nodes
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files

SPECS_PER_NODE = 3
"""A prim often has a spec in several layers, so this many count as one of the nodes that a source may have."""
STEPS_PER_LEVEL = 2
"""A level of the composed tree may take a step to a child and a step along a reference."""
Site = tuple[Sdf.Layer, Sdf.Path]
"""A prim's path in the stack of layers that starts at this one."""


class Expansion:
    """It keeps the layers open, so that the stage does not parse them again."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._stacks: dict[str, list[Sdf.Layer]] = {}
        self._sizes: dict[tuple[str, Sdf.Path], int] = {}

    def check(self, root: Sdf.Layer) -> None:
        """Refuses a file whose references, payloads, inherits or sublayers multiply past the limit on nodes."""
        self._size((root, Sdf.Path.absoluteRootPath), 0)

    def _size(self, site: Site, depth: int) -> int:
        """The specs at and below a site, those that it gets through an arc of one of its ancestors included."""
        root, path = site
        key = (root.identifier, path)
        if key not in self._sizes:
            # USD cuts a cycle short, so a site adds nothing to itself.
            self._sizes[key] = 0
            size = sum(self._spec_size(root, spec, depth) for spec in self._specs(root, path, depth))
            for ancestor in path.GetPrefixes()[:-1]:
                for spec in self._specs(root, ancestor, depth):
                    inherited = [(layer, path.ReplacePrefix(ancestor, to)) for layer, to in self._arcs(root, spec)]
                    size += sum(self._size(each, depth + 1) for each in inherited)
            check_depth(depth // STEPS_PER_LEVEL)
            check_nodes(size // SPECS_PER_NODE)
            self._sizes[key] = size
        return self._sizes[key]

    def _spec_size(self, root: Sdf.Layer, spec: Sdf.PrimSpec, depth: int) -> int:
        check_depth(depth // STEPS_PER_LEVEL)
        size = 1 + sum(self._size(target, depth + 1) for target in self._arcs(root, spec))
        size += sum(self._spec_size(root, child, depth + 1) for child in spec.nameChildren)
        for choices in spec.variantSets.values():
            size += max((self._spec_size(root, each.primSpec, depth + 1) for each in choices.variantList), default=0)
        check_nodes(size // SPECS_PER_NODE)
        return size

    def _specs(self, root: Sdf.Layer, path: Sdf.Path, depth: int) -> list[Sdf.PrimSpec]:
        return [spec for layer in self._stack(root, depth) if (spec := layer.GetPrimAtPath(path))]

    def _arcs(self, root: Sdf.Layer, spec: Sdf.PrimSpec) -> Iterator[Site]:
        for paths in (spec.inheritPathList, spec.specializesList):
            yield from ((root, path) for path in paths.GetAppliedItems())
        for arc in (*spec.referenceList.GetAppliedItems(), *spec.payloadList.GetAppliedItems()):
            layer = self._open(spec.layer, arc.assetPath) if arc.assetPath else root
            if layer and (path := arc.primPath or layer.GetDefaultPrimAsPath()):
                yield layer, path

    def _stack(self, root: Sdf.Layer, depth: int) -> list[Sdf.Layer]:
        if root.identifier not in self._stacks:
            check_depth(depth // STEPS_PER_LEVEL)
            self._stacks[root.identifier] = []
            stack = [root]
            for name in root.subLayerPaths:
                if sublayer := self._open(root, name):
                    stack += self._stack(sublayer, depth + 1)
                check_nodes(len(stack))
            self._stacks[root.identifier] = stack
        return self._stacks[root.identifier]

    def _open(self, anchor: Sdf.Layer, name: str) -> Sdf.Layer | None:
        """A layer that cannot be opened is left for the stage to report."""
        with suppress(Tf.ErrorException, InputError):
            if layer := Sdf.Layer.FindOrOpenRelativeToLayer(anchor, name):
                return layer
            if found := respelled(anchor, name, self._files):
                return Sdf.Layer.FindOrOpen(str(found))
        return None


def respelled(layer: Sdf.Layer, name: str, files: Files) -> Path | None:
    """Written on Windows or macOS, the name of another layer may have backslashes or another letter case."""
    if not name or "://" in name or layer.realPath.lower().endswith((".usdz", "]")):
        return None
    return files.find(Path(layer.realPath).parent / name.replace("\\", "/"))
