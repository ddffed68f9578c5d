"""A USD stage, with the masses that the rules of UsdPhysics give its rigid bodies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pxr import UsdPhysics

from afb_dag.checks.inspection.loaded import LoadedModel, in_metres
from afb_dag.formats.multibody.names import listing, renaming
from afb_dag.formats.usd.read.bodies import Owner
from afb_dag.formats.usd.read.masses import asks_for_triangles, follows_mesh, solid_of, weighed
from afb_dag.formats.usd.read.prims import PlacedPrim
from afb_dag.formats.usd.read.reader import read_usd
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Part


def load_usd(path: Path) -> LoadedModel:
    weighing = _Weighing()
    reading = read_usd(path, Files.around(path), {}, weighing.weigh)
    scene = in_metres(reading, path.suffix)
    identifiers = renaming(weighing.names)
    findings = []
    if weighing.guessed:
        message = (
            f"No mass or density is stated for {listing(weighing.guessed)}. The engine fills their colliders with "
            f"water, which makes {sum(weighing.guessed.values()):.4g} kg."
        )
        findings.append(Finding("mass_left_to_engine", "warning", message, "Author physics:mass on each body."))
    not_convex = frozenset(identifiers[name] for name in weighing.not_convex)
    return LoadedModel(
        scene,
        "the stage composes, with its default variants",
        mass=tuple(findings),
        colliders=tuple(map(_triangle_collider, weighing.as_triangles)),
        not_convex=not_convex,
        has_two_anchors=True,
        up=(0.0, 1.0, 0.0) if reading.up_axis == "Y" else (0.0, 0.0, 1.0),
    )


@dataclass
class _Weighing:
    """Weighs each body in the stage's unit, and notes what the engine had to decide for itself."""

    names: list[str] = field(default_factory=list)
    guessed: dict[str, float] = field(default_factory=dict)
    not_convex: list[str] = field(default_factory=list)
    as_triangles: list[str] = field(default_factory=list)

    def weigh(self, owner: Owner, colliders: Mapping[PlacedPrim, Part], findings: list[Finding]) -> Inertial | None:
        self.names.append(owner.name)
        moves = owner.placed.body is not None
        followed = {shape for shape in colliders if follows_mesh(shape.prim, moves)}
        self.not_convex += [owner.name] if followed else []
        if not moves:
            return None
        is_dynamic = not UsdPhysics.RigidBodyAPI(owner.placed.prim).GetKinematicEnabledAttr().Get()
        if is_dynamic and any(asks_for_triangles(shape.prim) for shape in colliders):
            self.as_triangles.append(owner.name)
        solids = {shape: solid_of(shape.prim, part) for shape, part in colliders.items()}
        inertial, guessed = weighed(owner, solids, findings)
        if guessed and inertial:
            self.guessed[owner.name] = inertial.mass_kg
        return inertial


def _triangle_collider(body: str) -> Finding:
    message = f"The moving body {body} has a triangle mesh as a collider. PhysX refuses it, or makes one hull of it."
    remedy = "Set physics:approximation to convexHull on convex pieces, or to convexDecomposition or sdf."
    return Finding("collider_triangle_mesh", "error", message, remedy, place=body)
