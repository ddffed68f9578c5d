"""One walk over a stage, through instances and point instancers, that finds its shapes, bodies and joints."""

from dataclasses import dataclass, field, replace

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics, UsdSkel

from afb_dag.formats.faults import malformed
from afb_dag.formats.limits import check_depth, check_nodes
from afb_dag.formats.screening import LARGEST_COORDINATE
from afb_dag.model.arrays import Floats

# The prototypes of a point instancer often sit under an `over`, where prims do not count as defined.
_CHILDREN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier)


@dataclass(frozen=True, eq=False)
class PlacedPrim:
    """A prim with what it inherits. `body` indexes `Survey.bodies`. Under an instancer, a prim is placed many times."""

    prim: Usd.Prim
    world_from_prim: Floats
    visible: bool = True
    purpose: str = "default"
    body: int | None = None
    depth: int = 0

    @property
    def collides(self) -> bool:
        api = UsdPhysics.CollisionAPI(self.prim)
        return bool(api) and bool(api.GetCollisionEnabledAttr().Get())


@dataclass
class Survey:
    """`by_path` has every prim; for one that is placed many times, its last place."""

    time: Usd.TimeCode
    shapes: list[PlacedPrim] = field(default_factory=list)
    bodies: list[PlacedPrim] = field(default_factory=list)
    joints: list[Usd.Prim] = field(default_factory=list)
    by_path: dict[Sdf.Path, PlacedPrim] = field(default_factory=dict)
    animated: bool = False


def survey_stage(stage: Usd.Stage) -> Survey:
    time = _start(stage)
    survey = Survey(time)
    visits = 0
    stack = _children(PlacedPrim(stage.GetPseudoRoot(), np.eye(4)), time)[::-1]
    while stack:
        placed = _own_state(stack.pop(), time)
        prim = placed.prim
        visits = visits + 1
        check_depth(placed.depth)
        check_nodes(visits + len(stack))
        if (api := UsdPhysics.RigidBodyAPI(prim)) and api.GetRigidBodyEnabledAttr().Get():
            placed = replace(placed, body=len(survey.bodies))
            survey.bodies.append(placed)
        survey.by_path[prim.GetPath()] = placed
        survey.animated = survey.animated or _is_animated(prim)
        if prim.IsA(UsdGeom.Gprim):
            survey.shapes.append(placed)
        elif prim.IsA(UsdPhysics.Joint) or prim.GetTypeName().endswith("Joint"):
            survey.joints.append(prim)
        stack += reversed(_children(placed, time))
    return survey


def apply_skinning(stage: Usd.Stage) -> None:
    """Poses skinned meshes and blend shapes. Their points go into the session layer, so no file is changed."""
    roots = [prim.GetPath() for prim in stage.Traverse(Usd.TraverseInstanceProxies()) if prim.IsA(UsdSkel.Root)]
    time = _start(stage)
    # Baking poses the meshes at each sample of the animation that lies in the interval, and at its ends.
    interval = Gf.Interval(0.0 if time.IsEarliestTime() else time.GetValue())
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        for path in roots:
            # Opinions below an instance are ignored.
            for prim in map(stage.GetPrimAtPath, path.GetPrefixes()):
                if prim.IsInstance():
                    prim.SetInstanceable(False)
            UsdSkel.BakeSkinning(UsdSkel.Root(stage.GetPrimAtPath(path)), interval)


def _start(stage: Usd.Stage) -> Usd.TimeCode:
    """An animated stage is taken at its start."""
    return Usd.TimeCode(stage.GetStartTimeCode()) if stage.HasAuthoredTimeCodeRange() else Usd.TimeCode.EarliestTime()


def authored(prim: Usd.Prim, *names: str) -> float | None:
    """The first of these numeric attributes that has a value. Other engines' schemas need not be registered."""
    values = (prim.GetAttribute(name).Get() for name in names if prim.HasAttribute(name))
    return next((float(value) for value in values if isinstance(value, int | float)), None)


def _is_animated(prim: Usd.Prim) -> bool:
    xformable = UsdGeom.Xformable(prim)
    points = prim.GetAttribute("points")
    return bool(
        xformable and (xformable.TransformMightBeTimeVarying() or (points and points.ValueMightBeTimeVarying()))
    )


def _own_state(inherited: PlacedPrim, time: Usd.TimeCode) -> PlacedPrim:
    prim = inherited.prim
    matrix = inherited.world_from_prim
    if not (imageable := UsdGeom.Imageable(prim)):
        return inherited
    if xformable := UsdGeom.Xformable(prim):
        local = np.array(xformable.GetLocalTransformation(time)).T
        if not (np.abs(local) < LARGEST_COORDINATE).all():
            raise malformed(f"The transform of {prim.GetPath()} is NaN, infinite or absurdly large.", "Correct it.")
        matrix = local if xformable.GetResetXformStack() else matrix @ local
    visible = inherited.visible and imageable.GetVisibilityAttr().Get(time) != UsdGeom.Tokens.invisible
    stated = imageable.GetPurposeAttr()
    purpose = stated.Get() if stated.HasAuthoredValue() else inherited.purpose
    return replace(inherited, world_from_prim=matrix, visible=visible, purpose=purpose)


def _children(parent: PlacedPrim, time: Usd.TimeCode) -> list[PlacedPrim]:
    prim = parent.prim
    below = replace(parent, depth=parent.depth + 1)
    if not (instancer := UsdGeom.PointInstancer(prim)):
        children = prim.GetFilteredChildren(_CHILDREN)
        return [replace(below, prim=child) for child in children if child.GetSpecifier() != Sdf.SpecifierClass]
    prototypes = [prim.GetStage().GetPrimAtPath(path) for path in instancer.GetPrototypesRel().GetTargets()]
    indices = instancer.GetProtoIndicesAttr().Get(time) or []
    check_nodes(len(indices))
    matrices = instancer.ComputeInstanceTransformsAtTime(
        time, time, UsdGeom.PointInstancer.ExcludeProtoXform, UsdGeom.PointInstancer.IgnoreMask
    )
    if len(matrices) != len(indices) or not all(
        0 <= index < len(prototypes) and prototypes[index] for index in set(indices)
    ):
        raise malformed(f"The point instancer {prim.GetPath()} lacks positions or prototypes for its instances.")
    shown = instancer.ComputeMaskAtTime(time) or [True] * len(indices)
    return [
        replace(below, prim=prototypes[index], world_from_prim=parent.world_from_prim @ np.array(matrix).T)
        for index, matrix, is_shown in zip(indices, matrices, shown, strict=True)
        if is_shown
    ]
