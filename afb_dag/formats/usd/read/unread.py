"""The physics that a stage states and the reader does not consume."""

import re
from collections.abc import Iterator

from pxr import Usd, UsdPhysics

from afb_dag.formats.multibody.findings import not_represented
from afb_dag.formats.usd.read.prims import Survey
from afb_dag.model.findings import Finding

_READ_PHYSICS = (
    "mass|density|centerOfMass|diagonalInertia|principalAxes|rigidBodyEnabled|kinematicEnabled|collisionEnabled"
    "|approximation|filteredPairs|filteredGroups|invertFilteredGroups|mergeGroup|body[01]|local(Pos|Rot)[01]|axis"
    "|(lower|upper)Limit|coneAngle[01]Limit|jointEnabled|excludeFromArticulation|break(Force|Torque)"
    "|(static|dynamic)Friction|restitution"
)
_READ = re.compile(
    rf"physics:({_READ_PHYSICS})|(drive|limit):\w+:physics:\w+|physxMimicJoint:.+|afb:.+"
    r"|mjc:(frictionloss|armature|damping)"
    r"|newton:(friction|armature|damping|velocityLimit|selfCollisionEnabled|mimic\w+)"
    r"|physxJoint:(armature|maxJointVelocity|jointFriction)|physxArticulation:enabledSelfCollisions"
    r"|physxJointAxis:\w+:(dynamicFrictionEffort|armature|viscousFrictionCoefficient|maxJointVelocity)"
)
_NOT_PHYSICAL = re.compile(
    r"(xformOp|primvars|inputs|outputs|info|material|collection|subsetFamily|semantics?|skel|model|ui|omni|exposure"
    r"|shutter|shaping|shadow|light|treatAs|userProperties|blender|simready|unreal|ri|config|preliminary):.*|[^:]+"
)
"""Every schema that moves bodies keeps its properties in a namespace, and none is one of these."""
_READ_TYPES = re.compile(r"\w*Joint|NodeGraph|")
_READ_SCHEMAS = re.compile(r"(Physics|Physx|Newton|Mjc|Afb|Semantics|Omni|Isaac|Houdini|MaterialX)\w*(:.+)?")
"""These have no effect but through their properties, which are judged one by one."""


def unread_findings(survey: Survey) -> list[Finding]:
    return [
        not_represented(what, name)
        for placed in survey.by_path.values()
        if not placed.prim.IsA(UsdPhysics.Scene)
        for what, name in _unread(placed.prim)
    ]


def _unread(prim: Usd.Prim) -> Iterator[tuple[str, str]]:
    info = prim.GetPrimTypeInfo()
    if info.GetSchemaType().isUnknown and not _READ_TYPES.fullmatch(prim.GetTypeName()):
        yield f"a prim of the type {prim.GetTypeName()}", prim.GetName()
        return
    for schema in set(info.GetAppliedAPISchemas()) - set(prim.GetAppliedSchemas()):
        if not _READ_SCHEMAS.fullmatch(schema):
            yield f"the schema {schema}", prim.GetName()
    for name in prim.GetAuthoredPropertyNames():
        if not _NOT_PHYSICAL.fullmatch(name) and not _READ.fullmatch(name) and _has_effect(prim, name):
            yield f"the {name.partition(':')[0]} properties that have no counterpart", name


def _has_effect(prim: Usd.Prim, name: str) -> bool:
    """Exporters write out every value of a schema, most at its fallback."""
    attribute = prim.GetAttribute(name)
    if not attribute:
        return bool(prim.GetRelationship(name).GetTargets())
    return attribute.Get() is not None and attribute.Get() != prim.GetPrimDefinition().GetAttributeFallbackValue(name)
