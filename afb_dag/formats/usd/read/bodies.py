"""Which body each prim of a stage belongs to, and what UsdPhysics states about the bodies."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics

from afb_dag.formats.faults import malformed
from afb_dag.formats.multibody.bodies import GROUND, fresh_name
from afb_dag.formats.usd.read.prims import PlacedPrim, Survey
from afb_dag.geometry.frames import frame, rotation_from_quaternion, transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.names import SOLE_BODY

_UNIT_TOLERANCE = 1e-3
RIGID = 1e-12
"""A transform that stretches by less is a rotation, to the precision of float64."""


@dataclass(eq=False)
class Owner:
    """A body and its shapes. `pose` is rigid: the prim's scale goes into what the body holds."""

    name: str
    placed: PlacedPrim
    pose: Floats
    static: bool = False
    shapes: list[PlacedPrim] = field(default_factory=list)

    def local(self, placed: PlacedPrim) -> Floats:
        """The transform from a prim's coordinates to the body's frame, free of the rounding in the body's pose."""
        matrix: Floats = np.linalg.inv(self.pose) @ placed.world_from_prim
        return matrix if np.array_equal(self.pose, np.eye(4)) else matrix.round(14) + 0.0


@dataclass(frozen=True, eq=False)
class StatedMass:
    """The values of a MassAPI in the body's frame, in kilograms. None is left to the engine."""

    mass: float | None
    centre: Floats | None
    tensor: Floats | None


class Owners:
    """The rigid bodies, and static ones for the geometry outside them. `scenery` names what is left out."""

    def __init__(self, stage: Usd.Stage, survey: Survey) -> None:
        self._survey = survey
        self._taken = set[str]()
        self._repeated = Counter(placed.prim.GetName() for placed in survey.bodies)
        self.bodies = [self._owner(placed) for placed in survey.bodies]
        self.scenery: list[str] = []
        self._static: dict[Sdf.Path, Owner] = {}
        jointed = {
            target for joint in survey.joints for side in "01" for target in targets(joint, f"physics:body{side}")
        }
        ends = [self._is_moving(targets(joint, f"physics:body{side}")) for joint in survey.joints for side in "01"]
        self._floats = bool(ends) and all(ends)
        for shape in survey.shapes:
            if shape.body is not None and not shape.prim.IsA(UsdGeom.Plane):
                self.bodies[shape.body].shapes.append(shape)
                continue
            holder = next((path for path in reversed(shape.prim.GetPath().GetPrefixes()) if path in jointed), None)
            if self._is_scenery(stage, shape, bool(holder)):
                self.scenery.append(str(shape.prim.GetPath()))
            else:
                self._static_owner(stage, holder).shapes.append(shape)
        self.bodies[:0] = self._static.values()

    def of(self, path: Sdf.Path) -> Owner | None:
        """The body that the prim at `path` moves with. None is the world."""
        placed = self._survey.by_path.get(path)
        if placed and placed.body is not None:
            return self.bodies[len(self._static) + placed.body]
        return next((self._static[above] for above in reversed(path.GetPrefixes()) if above in self._static), None)

    def fresh(self, name: str) -> str:
        """A name for one more body."""
        return fresh_name(name, self._taken)

    def _owner(self, placed: PlacedPrim, static: bool = False) -> Owner:
        prim = placed.prim
        name = (
            f"{prim.GetParent().GetName()}_{prim.GetName()}" if self._repeated[prim.GetName()] > 1 else prim.GetName()
        )
        return Owner(fresh_name(name, self._taken), placed, rigid(placed.world_from_prim), static)

    def _static_owner(self, stage: Usd.Stage, holder: Sdf.Path | None) -> Owner:
        path = holder or Sdf.Path.absoluteRootPath
        if path not in self._static and holder:
            self._static[path] = self._owner(self._survey.by_path[holder], static=True)
        elif path not in self._static:
            name = fresh_name("static" if self._survey.bodies or self._survey.joints else SOLE_BODY, self._taken)
            self._static[path] = Owner(name, PlacedPrim(stage.GetPseudoRoot(), np.eye(4)), np.eye(4), name != SOLE_BODY)
        return self._static[path]

    def _is_moving(self, paths: list[Sdf.Path]) -> bool:
        return any(path in self._survey.by_path and self._survey.by_path[path].body is not None for path in paths)

    def _is_scenery(self, stage: Usd.Stage, shape: PlacedPrim, jointed: bool) -> bool:
        """Planes; and beside rigid bodies a floor, what is outside the default prim, or a floating robot's room."""
        if shape.prim.IsA(UsdGeom.Plane):
            return True
        path = shape.prim.GetPath()
        default = stage.GetDefaultPrim()
        outside = bool(default) and not path.HasPrefix(default.GetPath())
        named = any(GROUND.fullmatch(step.name) for step in path.GetPrefixes()[bool(default) :])
        return bool(self._survey.bodies) and not jointed and (named or outside or self._floats)


def targets(prim: Usd.Prim, relationship: str) -> list[Sdf.Path]:
    found = prim.GetRelationship(relationship)
    return list(found.GetForwardedTargets()) if found else []


def rigid(matrix: Floats) -> Floats:
    """The frame without its scale and shear. As in Gf, a mirror counts as a negative scale on all three axes."""
    linear = matrix[:3, :3]
    if np.allclose(linear.T @ linear, np.eye(3), rtol=0, atol=RIGID) and np.linalg.det(linear) > 0:
        return matrix
    left, _, right = np.linalg.svd(linear)
    return frame(left @ right * np.sign(np.linalg.det(left @ right)), matrix[:3, 3])


def stated_rotation(quaternion: Gf.Quatf, what: str, place: str, findings: list[Finding]) -> Floats:
    """The rotation. A matrix cannot carry a quaternion's wrong length, so that is reported here."""
    length = quaternion.GetLength()
    if not abs(length - 1) <= _UNIT_TOLERANCE:
        message = f"The {what} of {place} is a quaternion of length {length:.4g}, which engines treat differently."
        findings.append(Finding("rotation_not_unit", "error", message, "Normalise it.", "1", f"{length:.4g}", place))
    return (
        rotation_from_quaternion([quaternion.GetReal(), *quaternion.GetImaginary()])
        if 0 < length < math.inf
        else np.eye(3)
    )


def stated_mass(owner: Owner, placed: PlacedPrim, findings: list[Finding]) -> StatedMass:
    """What the MassAPI of a body, or of one of its colliders, states. Scale moves the centre, and nothing else."""
    prim = placed.prim
    kilograms = UsdPhysics.GetStageKilogramsPerUnit(placed.prim.GetStage())
    if not (api := UsdPhysics.MassAPI(prim)):
        return StatedMass(None, None, None)
    centre = np.array(api.GetCenterOfMassAttr().Get())
    moments = np.array(api.GetDiagonalInertiaAttr().Get())
    if not (np.isfinite(moments).all() and (np.isfinite(centre).all() or np.isneginf(centre).all())):
        raise malformed(f"The centre of mass or the inertia of {prim.GetPath()} is not a finite number.", "Correct it.")
    local = owner.local(placed)
    axes = api.GetPrincipalAxesAttr().Get()
    turn = rigid(local)[:3, :3]
    if axes.GetLength():
        turn = turn @ stated_rotation(axes, "principal axes' rotation", owner.name, findings)
    return StatedMass(
        float(api.GetMassAttr().Get()) * kilograms or None,
        None if np.isneginf(centre).all() else transform_points(local, centre),
        turn * (moments.astype(np.float64) * kilograms) @ turn.T if moments.any() else None,
    )
