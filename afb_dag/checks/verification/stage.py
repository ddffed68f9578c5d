"""Opens a package's USD for verification, and looks for what would hide a changed value from a plain read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pxr import Tf, Usd, UsdGeom, UsdPhysics

from afb_dag.approval.seal import RESTORE
from afb_dag.checks.manifest import MANIFEST
from afb_dag.formats.usd.write.layers import PROPOSALS, open_stage
from afb_dag.formats.usd.write.masses import VARIANT_SET
from afb_dag.model.errors import InputError
from afb_dag.model.findings import Finding

_SWITCHES = {"physics:rigidBodyEnabled": True, "physics:kinematicEnabled": False}


def mismatch(message: str, expected: str = "", actual: str = "") -> Finding:
    return Finding("claim_mismatch", "error", message, RESTORE, expected, actual)


def reworded(finding: Finding) -> Finding:
    """A difference that the build's read-back found, as a difference from the claims."""
    message = finding.message.removeprefix("Reopened, ").replace("from the records", "from the claims")
    if finding.expected:
        message += f" Claimed: {finding.expected}. Found: {finding.actual}."
    return mismatch(message, finding.expected, finding.actual)


@contextmanager
def opened(files: Mapping[str, bytes]) -> Iterator[tuple[str, Usd.Stage]]:
    """The item's name, which a renamed folder no longer gives, and its composed stage."""
    roots = [name.removesuffix(".usda") for name in files if "/" not in name and name.endswith(".usda")]
    if len(roots) != 1:
        raise InputError("package_unreadable", f"The package has {len(roots)} root layers, and not one.", RESTORE)
    try:
        with open_stage(roots[0], files) as stage:
            folder = Path(stage.GetRootLayer().realPath).parent
            used = [layer.realPath for layer in stage.GetUsedLayers() if not layer.anonymous]
            inside = all(Path(path).is_relative_to(folder) for path in used)
            if stage.GetCompositionErrors() or not inside or not stage.GetDefaultPrim():
                raise InputError(
                    "package_unreadable", "The USD does not compose from the package's own layers.", RESTORE
                )
            yield roots[0], stage
    except Tf.ErrorException as error:
        raise InputError(
            "package_unreadable", f"USD cannot read {roots[0]}.usda or one of its layers.", RESTORE
        ) from error


def stated_status(stage: Usd.Stage, records: Mapping[str, object]) -> str:
    """A package counts as released if its root layer or its manifest says so, or if neither says otherwise."""
    places = stage.GetRootLayer().customLayerData.get("afb"), records.get(MANIFEST)
    stated = [place.get("status") for place in places if isinstance(place, dict)]
    return next((status for status in ("released", "failed", "draft") if status in stated), "released")


def variants(stage: Usd.Stage) -> list[str]:
    """The variants other than the selected one, which are the item's configurations."""
    choices = stage.GetDefaultPrim().GetVariantSet(VARIANT_SET)
    return [name for name in choices.GetVariantNames() if name != choices.GetVariantSelection()]


def stage_faults(stage: Usd.Stage) -> Iterator[Finding]:
    """A package states each value once, for all time, in SI units, and switches no body or collider off."""
    units = UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage)
    if (*units, UsdGeom.GetStageUpAxis(stage)) != (1, 1, "Z"):
        yield mismatch("The USD is not in metres and kilograms with Z up.")
    for prim in stage.TraverseAll():
        if set(prim.GetVariantSets().GetNames()) - ({VARIANT_SET} if prim == stage.GetDefaultPrim() else set()):
            yield mismatch(f"{prim.GetPath()} has a variant set that no claim covers.")
        switches = _SWITCHES | ({"physics:collisionEnabled": True} if prim.HasAPI(UsdPhysics.CollisionAPI) else {})
        for attribute in prim.GetAuthoredAttributes():
            name = attribute.GetName()
            if attribute.GetNumTimeSamples() or attribute.HasSpline():
                yield mismatch(f"{attribute.GetPath()} changes with time.")
            elif "physics:" in name and len(attribute.GetPropertyStack()) > 1:
                yield mismatch(f"{attribute.GetPath()} is stated more than once, so one value hides another.")
            elif name in switches and attribute.Get() != switches[name]:
                yield mismatch(f"{attribute.GetPath()} is switched {'on' if attribute.Get() else 'off'}.")


def is_proposed(prim: Usd.Prim) -> bool:
    """Whether muting the proposals would remove all of a prim's physics values."""
    physics = [each for each in prim.GetAuthoredAttributes() if "physics:" in each.GetName()]
    return all(spec.layer.realPath.endswith(PROPOSALS) for each in physics for spec in each.GetPropertyStack())
