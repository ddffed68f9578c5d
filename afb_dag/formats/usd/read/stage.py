"""Opening a USD file so that every layer it uses passes through `Files`."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pxr import Ar, Pcp, Sdf, Tf, Usd, UsdShade

from afb_dag.formats.usd.read.expansion import Expansion, respelled
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding

_MISSING_LAYER = (Pcp.ErrorInvalidAssetPath, Pcp.ErrorInvalidSublayerPath)
_CAUSE_LETTERS = 300
_LOOK_SCOPES = {"looks", "materials", "mtl"}


@contextmanager
def usd_errors() -> Iterator[None]:
    """Turn USD's errors into ours, and keep its warnings off the terminal: the findings say the same."""
    with Tf.DiagnosticTrap() as trap:
        try:
            yield
        except Tf.ErrorException as error:
            message = f"The file is not valid USD: {_cause(error)}."
            raise InputError("unreadable_source", message, "Correct or export it again.") from None
        finally:
            trap.Clear()


def _cause(error: Tf.ErrorException) -> str:
    """USD quotes the faulty text, which may be all of the file, and names its own grammar's classes."""
    try:
        said = error.args[0].commentary
    except UnicodeDecodeError:
        return "its text is not in UTF-8"
    said = re.sub(r" matching pxr\S+", "", re.sub(r"@?/[^@\n]*\.usd[acz]?@?", "the layer", said))
    return textwrap.shorten(said, _CAUSE_LETTERS, placeholder=" and so on").rstrip(".")


def layer_dependencies(path: Path) -> list[str]:
    """The sublayers, references and payloads that one layer names, in any variant."""
    with usd_errors():
        layer = _open_layer(path)
        return [_outer(name) for name in layer.GetCompositionAssetDependencies()]


def open_stage(path: Path, files: Files, variants: Mapping[str, str]) -> tuple[Usd.Stage, list[Finding]]:
    """The composed stage with its payloads and the chosen variants, and what could not be composed."""
    root = _open_layer(path)
    expansion = Expansion(files)
    expansion.check(root)
    stage = Usd.Stage.Open(root, Sdf.Layer.CreateAnonymous())
    # A layer that is still open elsewhere in this process has the file's old content.
    stage.Reload()
    seen = set[str]()
    pending = dict(variants)
    while _admit_layers(stage, files, seen) | _select_variants(stage, variants, pending):
        pass
    if pending:
        prims = stage.Traverse(Usd.TraverseInstanceProxies())
        sets = sorted({name for prim in prims for name in prim.GetVariantSets().GetNames()})
        raise InputError(
            "unknown_variant",
            f"The stage has no variant set {next(iter(pending))}. It has: {', '.join(sets) or 'none'}.",
            "Correct `variants` in item.yaml.",
        )
    return stage, [_composition_finding(stage, error, files) for error in stage.GetCompositionErrors()]


def admit_used_layers(stage: Usd.Stage, files: Files) -> None:
    """Put the layers in the cache key, and refuse those outside the library. Value clips open only when read."""
    for path in sorted(_outer(layer.realPath) for layer in stage.GetUsedLayers() if layer.realPath):
        if files.relative(Path(path)) not in files.observed and path != stage.GetRootLayer().realPath:
            files.require(Path(path))


def _open_layer(path: Path) -> Sdf.Layer:
    layer = Sdf.Layer.FindOrOpen(str(path))
    if layer is None or layer.expired:
        raise InputError("unreadable_source", "The file is not valid USD.", "Export or copy it again.")
    return layer


def _outer(name: str) -> str:
    """The file on disk behind `package.usdz[layer.usdc]`."""
    return str(Ar.SplitPackageRelativePathOuter(name)[0])


def _admit_layers(stage: Usd.Stage, files: Files, seen: set[str]) -> bool:
    """Note each layer and each miss. Returns whether a name was respelled, which may bring in further layers."""
    admit_used_layers(stage, files)
    changed = False
    for layer in stage.GetUsedLayers():
        if layer.identifier in seen or not layer.realPath:
            continue
        seen.add(layer.identifier)
        folder = Path(layer.realPath).parent
        for name in layer.GetCompositionAssetDependencies():
            if not (folder / _outer(name)).is_file() and (found := respelled(layer, name, files)):
                changed |= layer.UpdateCompositionAssetDependency(name, str(found))
    return changed


def _select_variants(stage: Usd.Stage, variants: Mapping[str, str], pending: dict[str, str]) -> bool:
    """Choose on one level of prims: a choice may reveal further variant sets. Returns whether anything changed."""
    if not variants:
        return False
    choices = []
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        for name in set(prim.GetVariantSets().GetNames()) & set(variants):
            options = prim.GetVariantSet(name).GetVariantNames()
            if variants[name] not in options:
                raise InputError(
                    "unknown_variant",
                    f"The variant set {name} of {prim.GetPath()} has no variant {variants[name]}. "
                    f"It has: {', '.join(options)}.",
                    "Correct `variants` in item.yaml.",
                )
            pending.pop(name, None)
            if prim.GetVariantSet(name).GetVariantSelection() != variants[name]:
                instances = [path for path in prim.GetPath().GetPrefixes() if stage.GetPrimAtPath(path).IsInstance()]
                choices.append((prim.GetPath(), name, instances))
    with Sdf.ChangeBlock():
        for path, name, instances in choices:
            Sdf.CreatePrimInLayer(stage.GetSessionLayer(), path).variantSelections[name] = variants[name]
            # Opinions below an instance are ignored.
            for instance in instances:
                stage.GetSessionLayer().GetPrimAtPath(instance).instanceable = False
    return bool(choices)


def _composition_finding(stage: Usd.Stage, error: Pcp.ErrorBase, files: Files) -> Finding:
    """A missing look is a warning. Anything else that is missing may be geometry, so the item is blocked."""

    def name(match: re.Match[str]) -> str:
        if match[1].startswith("anon:") or match[1] == stage.GetRootLayer().realPath:
            return "the root layer"
        return files.relative(Path(match[1])) if Path(match[1]).is_absolute() else match[1]

    text = " ".join(re.sub(r"@([^@]*)@", name, re.split(r" on stage | -- ", str(error))[0]).split()).rstrip(".")
    site = error.rootSite.path
    prim = stage.GetPrimAtPath(site or Sdf.Path.absoluteRootPath)
    is_look = bool(prim) and (
        prim.IsA(UsdShade.NodeGraph)
        or prim.IsA(UsdShade.Shader)
        or any(step.name.lower() in _LOOK_SCOPES for step in site.GetPrefixes())
    )
    if isinstance(error, _MISSING_LAYER) and not (is_look or ".mtlx" in text):
        raise InputError(
            "missing_file",
            f"{text}.",
            "Restore the layer. If it is on a server, collect the asset with its dependencies into one folder.",
        )
    return Finding("usd_composition", "warning", f"{text}.", "Correct the reference; what it holds is left out.")
