"""A body's mass properties by the rules of UsdPhysics."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade

from afb_dag.formats.multibody.bodies import WATER_KG_M3, collider_of, mass_only
from afb_dag.formats.usd.read.bodies import Owner, StatedMass, stated_mass
from afb_dag.formats.usd.read.prims import PlacedPrim, authored
from afb_dag.geometry.convex import convex_mesh
from afb_dag.model.arrays import Mesh
from afb_dag.model.findings import Finding
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Part
from afb_dag.physics.mass.inertia import combine, with_mass
from afb_dag.physics.mass.integrate import enclosed

_CONVEX = ("convexHull", "boundingCube", "boundingSphere")
_NOTHING = StatedMass(None, None, None)


def weighed(owner: Owner, solids: Mapping[PlacedPrim, Mesh], findings: list[Finding]) -> tuple[Inertial | None, bool]:
    """What an engine makes of the body, and whether that rests on the density of water.

    The body's values win over its colliders', a mass over a density, and any density over water's.
    """
    stated = stated_mass(owner, owner.placed, findings)
    pieces = list[Inertial]()
    guessed = False
    for shape, mesh in solids.items():
        own = stated_mass(owner, shape, findings) if shape.prim != owner.placed.prim else _NOTHING
        solid = enclosed(mesh)
        density = _density(shape.prim, owner.placed.prim)
        guessed |= not (own.mass or density)
        water = WATER_KG_M3 * UsdGeom.GetStageMetersPerUnit(shape.prim.GetStage()) ** 3
        filled = with_mass(solid, abs(solid.mass_kg) * (density or water)) if solid.mass_kg else None
        pieces += filter(None, [_overridden(filled, own)])
    return _overridden(combine(pieces) if pieces else None, stated), guessed and not stated.mass


def stated_inertial(owner: Owner, colliders: Mapping[PlacedPrim, Part], findings: list[Finding]) -> Inertial | None:
    """The body's own values, or else the sum of its colliders', if each states a mass or has a density."""
    own = stated_mass(owner, owner.placed, findings)
    if own.mass and own.centre is not None and own.tensor is not None:
        return Inertial(own.mass, own.centre, own.tensor)
    if own.mass and (own.centre is not None or own.tensor is not None):
        message = f"The body {owner.name} states only one of its centre of mass and inertia, so only its mass is kept."
        remedy = "Author centerOfMass, diagonalInertia and principalAxes together."
        findings.append(Finding("mass_partly_stated", "info", message, remedy, place=owner.name))
    if own.mass:
        return mass_only(own.mass)
    prims = [shape.prim for shape in colliders]
    if not prims or not all(authored(prim, "physics:mass") or _density(prim, owner.placed.prim) for prim in prims):
        return None
    return weighed(owner, {shape: solid_of(shape.prim, part) for shape, part in colliders.items()}, findings)[0]


def solid_of(prim: Usd.Prim, part: Part) -> Mesh:
    return part.mesh if follows_mesh(prim, moves=True) else convex_mesh(collider_of(part))


def physics_material(collider: Usd.Prim) -> Usd.Prim | None:
    material = UsdShade.MaterialBindingAPI(collider).ComputeBoundMaterial("physics")[0]
    return material.GetPrim() if material else None


def follows_mesh(prim: Usd.Prim, moves: bool) -> bool:
    """A moving body cannot collide as plain triangles, so there the default of `none` gives one hull."""
    return prim.IsA(UsdGeom.Mesh) and approximation(prim) not in _CONVEX and not (moves and asks_for_triangles(prim))


def asks_for_triangles(prim: Usd.Prim) -> bool:
    return prim.IsA(UsdGeom.Mesh) and approximation(prim) in ("none", "meshSimplification")


def approximation(prim: Usd.Prim) -> str:
    """How a collision mesh asks to be collided."""
    api = UsdPhysics.MeshCollisionAPI(prim)
    return str(api.GetApproximationAttr().Get()) if api else "none"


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


def _density(collider: Usd.Prim, body: Usd.Prim) -> float:
    """In kilograms per cubic stage unit; zero where none is stated."""
    holders = [collider, body, *filter(None, [physics_material(collider)])]
    stated = next(filter(None, (authored(prim, "physics:density") for prim in holders)), 0.0)
    return stated * float(UsdPhysics.GetStageKilogramsPerUnit(collider.GetStage()))
