"""Opens a package's USD for verification."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pxr import Tf, Usd

from afb_dag.approval.seal import RESTORE
from afb_dag.formats.usd.write.layers import open_stage
from afb_dag.model.errors import InputError
from afb_dag.model.findings import Finding


def mismatch(message: str) -> Finding:
    return mismatch_error(message).finding


def mismatch_error(message: str) -> InputError:
    return InputError("claim_mismatch", message, RESTORE)


def unreadable_error(message: str) -> InputError:
    return InputError("package_unreadable", message, RESTORE)


@contextmanager
def opened(files: Mapping[str, bytes]) -> Iterator[tuple[str, Usd.Stage]]:
    """The item's name, which a renamed folder no longer gives, and its composed stage."""
    roots = [name.removesuffix(".usda") for name in files if "/" not in name and name.endswith(".usda")]
    if len(roots) != 1:
        raise unreadable_error(f"The package has {len(roots)} root layers, and not one.")
    try:
        with open_stage(roots[0], files) as stage:
            folder = Path(stage.GetRootLayer().realPath).parent
            used = [layer.realPath for layer in stage.GetUsedLayers() if not layer.anonymous]
            inside = all(Path(path).is_relative_to(folder) for path in used)
            if stage.GetCompositionErrors() or not inside or not stage.GetDefaultPrim():
                raise unreadable_error("The USD does not compose from the package's own layers.")
            yield roots[0], stage
    except Tf.ErrorException as error:
        raise unreadable_error(f"USD cannot read {roots[0]}.usda or one of its layers.") from error


def stated_status(stage: Usd.Stage, manifest: object) -> str:
    """A package counts as released if its root layer or its manifest says so, or if neither says otherwise."""
    places = stage.GetRootLayer().customLayerData.get("afb"), manifest
    stated = [place.get("status") for place in places if isinstance(place, dict)]
    return next((status for status in ("released", "draft", "failed") if status in stated), "released")
