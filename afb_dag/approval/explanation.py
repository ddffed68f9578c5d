"""Traces the values of a built package back to their records, evidence, approvals and geometry."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pxr import Usd

from afb_dag.formats.usd.write.layers import open_stage
from afb_dag.formats.usd.write.masses import VARIANT_SET
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.claims import Claim, Review
from afb_dag.model.names import identifier
from afb_dag.model.scene import Scene
from afb_dag.model.solids import RepairedMesh

_RECORDS = {
    "mass": "mass_record",
    "contact": "material_record",
    "nonvisual": "material_record",
    "repair": "repaired_mesh",
    "joint": "mechanism",
    "motion": "mechanism",
    "assembly": "mechanism",
    "tuning": "scenarios",
    "grasp": "grasps",
}
_SCOPES = {"Colliders": "collider", "Looks": "mtl_layer", "Joints": "mechanism", "Constraints": "mechanism"}
_LONGEST_ARRAY = 4


@dataclass(frozen=True)
class Authored:
    """One attribute of the composed stage, in one variant if it differs between them."""

    path: str
    value: str
    layer: str


@dataclass(frozen=True)
class Trace:
    """Values that come from one record. Those without a claim rest on the checks of the build, not on approval."""

    record: str
    geometry_checksum: str
    values: tuple[Authored, ...]
    claim: Claim | None = None
    review: Mapping[str, str] | None = None


def traces(
    item: str, package: Path, scene: Scene, meshes: Mapping[str, RepairedMesh], review: Review, states: Any
) -> list[Trace]:
    """One for each claim, then one for each other record and body. Every authored attribute is in exactly one.

    `states` is the evidence of the review.
    """
    paths = PrimPaths.of(item, scene)
    checksums = {paths.body(body): mesh.geometry_checksum for body, mesh in meshes.items()}
    layers = {path.relative_to(package).as_posix(): path.read_bytes() for path in package.rglob("*.usd[ac]")}
    claimed: dict[str, list[Authored]] = defaultdict(list)
    others: dict[tuple[str, str], list[Authored]] = defaultdict(list)
    with open_stage(item, layers) as stage:
        owners = _owners(review, paths)
        for attribute, variant, authored in _attributes(stage):
            if claim_id := _claim_of(attribute, variant, owners):
                claimed[claim_id].append(authored)
            else:
                # A path is /ITEM/SCOPE/NAME, and under a body /ITEM/Bodies/BODY/SCOPE/NAME.
                steps = str(attribute.GetPrimPath()).split("/")
                record = next((_SCOPES[step] for step in steps[2:5:2] if step in _SCOPES), "source_geometry")
                others[record, checksums.get("/".join(steps[:4]), "")].append(authored)
    found = [_trace(claim, claimed[claim.id], states[claim.id]) for claim in review.claims]
    return found + [Trace(record, checksum, tuple(values)) for (record, checksum), values in others.items()]


def _claim_of(attribute: Usd.Attribute, variant: str, owners: Mapping[str, str]) -> str | None:
    """A body's pose comes from the source. Its other attributes are its mass, which a variant may replace."""
    claim_id = owners.get(str(attribute.GetPrimPath()))
    if claim_id and claim_id.startswith("mass:"):
        if attribute.GetName().startswith("xformOp"):
            return None
        return f"{claim_id}@{variant}" if variant else claim_id
    return claim_id


def _trace(claim: Claim, values: list[Authored], entry: Mapping[str, Any]) -> Trace:
    state = {key: value for key, value in entry.items() if key != "claim"}
    return Trace(_RECORDS[claim.kind], claim.geometry_checksum, tuple(values), claim, state)


def _owners(review: Review, paths: PrimPaths) -> dict[str, str]:
    """The claim behind each prim that has one."""
    owners: dict[str, str] = {}
    for claim in review.claims:
        subject = claim.subject
        prims = []
        if claim.kind == "mass" and subject in paths.body_names:
            prims = [paths.body(subject)]
        elif claim.kind == "contact":
            prims = [paths.physics_material(identifier(paths.body_names.get(subject, subject)))]
        elif claim.kind == "joint":
            prims = [paths.joint(subject), *(paths.constraint(kind, subject) for kind in ("loop", "latch", "tendon"))]
        elif claim.kind == "grasp":
            prims = [paths.grasp(body, subject) for body in paths.body_names]
        owners |= dict.fromkeys(prims, claim.id)
    return owners


def _attributes(stage: Usd.Stage) -> Iterator[tuple[Usd.Attribute, str, Authored]]:
    """Those of the stage as it opens, then those that each other variant changes, with that variant's name."""
    folder = Path(stage.GetRootLayer().realPath).parent
    choices = stage.GetDefaultPrim().GetVariantSet(VARIANT_SET)
    selected = choices.GetVariantSelection()
    seen = dict[str, str]()
    stage.SetEditTarget(stage.GetSessionLayer())
    for variant in ("", *(name for name in choices.GetVariantNames() if name != selected)):
        if variant:
            choices.SetVariantSelection(variant)
        for attribute in (each for prim in stage.Traverse() for each in prim.GetAuthoredAttributes()):
            path = str(attribute.GetPath())
            value = _text(attribute.Get())
            if value and (not variant or seen.get(path) != value):
                seen.setdefault(path, value)
                layer = Path(attribute.GetPropertyStack()[0].layer.realPath).relative_to(folder).as_posix()
                yield attribute, variant, Authored(f"{path} [{variant}]" if variant else path, value, layer)


def _text(value: Any) -> str:
    if type(value).__name__.endswith("Array") and len(value) > _LONGEST_ARRAY:
        return f"{len(value)} values"
    if isinstance(value, float):
        return f"{value:.7g}"
    return "" if value is None else str(value)
