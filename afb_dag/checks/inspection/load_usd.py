"""A USD stage, with the masses that the rules of UsdPhysics give its rigid bodies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade

from afb_dag.checks.inspection.loaded import LoadedModel, in_metres
from afb_dag.formats.multibody.bodies import collider_of
from afb_dag.formats.multibody.names import listing, renaming
from afb_dag.formats.usd.read.bodies import Owner, StatedMass, stated_mass
from afb_dag.formats.usd.read.prims import PlacedPrim, authored
from afb_dag.formats.usd.read.reader import approximation, read_usd
from afb_dag.geometry.convex import convex_mesh
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Part
from afb_dag.physics.mass.inertia import combine, with_mass
from afb_dag.physics.mass.integrate import enclosed

WATER_KG_M3 = 1000.0
_CONVEX = ("convexHull", "boundingCube", "boundingSphere")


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
        """The body's values win over its colliders', a mass over a density, and any density over water's."""
        self.names.append(owner.name)
        moves = owner.placed.body is not None
        followed = {shape for shape in colliders if _follows_mesh(shape.prim, moves)}
        self.not_convex += [owner.name] if followed else []
        if not moves:
            return None
        is_dynamic = not UsdPhysics.RigidBodyAPI(owner.placed.prim).GetKinematicEnabledAttr().Get()
        if is_dynamic and any(_asks_for_triangles(shape.prim) for shape in colliders):
            self.as_triangles.append(owner.name)
        stated = stated_mass(owner, owner.placed, findings)
        pieces = list[Inertial]()
        guessed = False
        for shape, part in colliders.items():
            own = (
                stated_mass(owner, shape, findings) if shape.prim != owner.placed.prim else StatedMass(None, None, None)
            )
            solid = enclosed(part.mesh if shape in followed else convex_mesh(collider_of(part)))
            density = _density(shape.prim, owner.placed.prim)
            guessed |= not (own.mass or density)
            water = WATER_KG_M3 * UsdGeom.GetStageMetersPerUnit(shape.prim.GetStage()) ** 3
            weighed = with_mass(solid, abs(solid.mass_kg) * (density or water)) if solid.mass_kg else None
            pieces += filter(None, [_overridden(weighed, own)])
        inertial = _overridden(combine(pieces) if pieces else None, stated)
        if guessed and inertial and not stated.mass:
            self.guessed[owner.name] = inertial.mass_kg
        return inertial


def _overridden(inferred: Inertial | None, stated: StatedMass) -> Inertial | None:
    if inferred is None:
        if stated.mass is None:
            return None
        inferred = Inertial(stated.mass, np.zeros(3), np.zeros((3, 3)))
    scaled = with_mass(inferred, stated.mass or inferred.mass_kg)
    return replace(
        scaled,
        centre_m=scaled.centre_m if stated.centre is None else stated.centre,
        inertia_kg_m2=scaled.inertia_kg_m2 if stated.tensor is None else stated.tensor,
    )


def _follows_mesh(prim: Usd.Prim, moves: bool) -> bool:
    """A moving body cannot collide as plain triangles, so there the default of `none` gives one hull."""
    return prim.IsA(UsdGeom.Mesh) and approximation(prim) not in _CONVEX and not (moves and _asks_for_triangles(prim))


def _asks_for_triangles(prim: Usd.Prim) -> bool:
    return prim.IsA(UsdGeom.Mesh) and approximation(prim) in ("none", "meshSimplification")


def _triangle_collider(body: str) -> Finding:
    message = f"The moving body {body} has a triangle mesh as a collider. PhysX refuses it, or makes one hull of it."
    remedy = "Set physics:approximation to convexHull on convex pieces, or to convexDecomposition or sdf."
    return Finding("collider_triangle_mesh", "error", message, remedy, place=body)


def _density(collider: Usd.Prim, body: Usd.Prim) -> float:
    """In kilograms per cubic stage unit; zero where none is stated."""
    material = UsdShade.MaterialBindingAPI(collider).ComputeBoundMaterial("physics")[0]
    holders = [collider, body, *([material.GetPrim()] if material else [])]
    stated = next(filter(None, (authored(prim, "physics:density") for prim in holders)), 0.0)
    return stated * float(UsdPhysics.GetStageKilogramsPerUnit(collider.GetStage()))
