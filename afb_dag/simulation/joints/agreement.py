"""The saved USD and MJCF, read back and compared with the mechanism that they were written from."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import mujoco
import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.geometry.meshes import body_surface, box_corners
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive, Joint, JointKind, Mechanism
from afb_dag.model.scene import Body, Scene
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.wording import millimetres
from afb_dag.physics.articulation.contract import check_contract
from afb_dag.physics.articulation.kinematics import body_poses, moving_joints
from afb_dag.simulation.rig import Rig

CONFIGURATIONS = 32
_KINDS: dict[str, JointKind] = {
    "PhysicsFixedJoint": "fixed",
    "PhysicsRevoluteJoint": "revolute",
    "PhysicsPrismaticJoint": "prismatic",
}
_REMEDY = "The export is at fault, not the source. Please report it."


@dataclass(frozen=True)
class Agreement:
    """`error_m` is the farthest that a corner of any body's box strays, or None where the contract is broken."""

    error_m: float | None
    findings: tuple[Finding, ...]


def usd_agreement(
    stage: Usd.Stage, paths: PrimPaths, scene: Scene, mechanism: Mechanism, limits: JointThresholds
) -> Agreement:
    """The contract on the composed stage, then its kinematics, limits and drives. Nothing is repaired on the way."""
    prims = [stage.GetPrimAtPath(paths.joint(joint.name)) for joint in mechanism.joints]
    for joint, prim in zip(mechanism.joints, prims, strict=True):
        if not prim or _KINDS.get(prim.GetTypeName()) != joint.kind:
            return Agreement(None, (_mismatch("USD", joint.name, f"is not a typed {joint.kind} joint"),))
    bodies = {paths.body(body.name): body.name for body in scene.bodies}
    saved_scene = Scene(tuple(_posed(stage, paths, body) for body in scene.bodies))
    saved = Mechanism(
        tuple(_read_joint(joint.name, prim, bodies) for joint, prim in zip(mechanism.joints, prims, strict=True))
    )
    if faults := [finding for finding in check_contract(saved_scene, saved, limits) if finding.severity == "error"]:
        return Agreement(None, tuple(replace(fault, message=f"In the saved USD: {fault.message}") for fault in faults))
    q = _configurations(mechanism)
    agreement = _compare("USD", body_poses(saved_scene, saved, q), scene, mechanism, q, limits)
    values = [
        fault for pair in zip(mechanism.joints, saved.joints, strict=True) for fault in _value_faults("USD", *pair)
    ]
    return replace(agreement, findings=(*agreement.findings, *values))


def mjcf_agreement(rig: Rig, scene: Scene, mechanism: Mechanism, limits: JointThresholds) -> Agreement:
    """MuJoCo's own kinematics, and its limits. Drives and friction are judged by what they do, in the trials."""
    q = _configurations(mechanism)
    poses = {body.name: np.tile(np.eye(4), (CONFIGURATIONS, 1, 1)) for body in scene.bodies}
    rig.isolate({})
    for index in range(CONFIGURATIONS):
        for name, values in q.items():
            rig.data.joint(rig.saved.joint_names[name]).qpos = values[index]
        mujoco.mj_kinematics(rig.model, rig.data)
        for name, pose in poses.items():
            body = rig.data.body(rig.saved.body_names[name])
            pose[index, :3, :3] = body.xmat.reshape(3, 3)
            pose[index, :3, 3] = body.xpos
    agreement = _compare("MJCF", poses, scene, mechanism, q, limits)
    faults: list[Finding] = []
    for joint in moving_joints(mechanism):
        compiled = rig.model.joint(rig.saved.joint_names[joint.name])
        faults += _value_faults(
            "MJCF", joint, replace(joint, limits=tuple(compiled.range) if compiled.limited else None)
        )
    return replace(agreement, findings=(*agreement.findings, *faults))


def _configurations(mechanism: Mechanism) -> dict[str, Floats]:
    """Followers get values of their own, so that an error in one cannot hide behind its leader."""
    rng = np.random.default_rng(0)
    return {
        joint.name: rng.uniform(*(joint.limits or (-np.pi, np.pi)), CONFIGURATIONS)
        for joint in moving_joints(mechanism)
    }


def _compare(
    what: str,
    poses: Mapping[str, Floats],
    scene: Scene,
    mechanism: Mechanism,
    q: Mapping[str, Floats],
    limits: JointThresholds,
) -> Agreement:
    expected = body_poses(scene, mechanism, q)
    errors = {}
    reach = 0.0
    for body in scene.bodies:
        corners = box_corners(body_surface(body).vertices) if body.parts else np.zeros((1, 3))
        points = np.column_stack([corners, np.ones(len(corners))]).T
        errors[body.name] = float(np.linalg.norm((poses[body.name] - expected[body.name]) @ points, axis=-2).max())
        reach = max(reach, float(np.abs(expected[body.name] @ points).max()))
    # USD holds joint frames in single precision, which from some twenty metres on is coarser than the limit.
    allowed = max(limits.frame_error_mm * 1e-3, 4 * float(np.finfo(np.float32).eps) * reach)
    strays = [name for name, error in errors.items() if not error <= allowed]
    findings = [
        Finding(
            "joint_kinematics_differ",
            "error",
            f"In the saved {what}, the body {name} strays by {millimetres(errors[name])} from the source's motion.",
            _REMEDY,
            f"<= {millimetres(allowed)}",
            millimetres(errors[name]),
            name,
        )
        for name in strays[:1]
    ]
    return Agreement(max(errors.values()), tuple(findings))


def _value_faults(what: str, joint: Joint, saved: Joint) -> Iterator[Finding]:
    def drive(of: Joint) -> tuple[float, ...] | None:
        law = of.drive
        return (law.stiffness, law.damping, law.target, law.target_velocity, law.mode == "force") if law else None

    for name, expected, actual in (("limits", joint.limits, saved.limits), ("drive", drive(joint), drive(saved))):
        if (expected is None) != (actual is None) or (
            expected and actual and not np.allclose(actual, expected, rtol=1e-5, atol=1e-12)
        ):
            shown = [values and [float(f"{value:.6g}") for value in values[:4]] for values in (actual, expected)]
            yield _mismatch(what, joint.name, f"has the {name} {shown[0]} in SI units, where the source has {shown[1]}")


def _mismatch(what: str, joint: str, text: str) -> Finding:
    return Finding(
        "joint_export_differs", "error", f"In the saved {what}, the joint {joint} {text}.", _REMEDY, place=joint
    )


def _posed(stage: Usd.Stage, paths: PrimPaths, body: Body) -> Body:
    matrix = UsdGeom.Xformable(stage.GetPrimAtPath(paths.body(body.name))).ComputeLocalToWorldTransform(
        Usd.TimeCode.Default()
    )
    return replace(body, item_from_body=np.array(matrix).T)


def _read_joint(name: str, prim: Usd.Prim, bodies: Mapping[str, str]) -> Joint:
    def value(attribute: str) -> Any:
        return prim.GetAttribute(attribute).Get()

    ends = []
    frames = []
    for side in "01":
        ends.append(
            next(
                (bodies.get(str(path), str(path)) for path in prim.GetRelationship(f"physics:body{side}").GetTargets()),
                None,
            )
        )
        turn = value(f"physics:localRot{side}")
        # The length is kept in the matrix, for the contract to see.
        rotation = rotation_from_quaternion([turn.real, *turn.imaginary]) * turn.GetLength()
        frames.append(frame(rotation, value(f"physics:localPos{side}")))
    kind = _KINDS[prim.GetTypeName()]
    joint = Joint(
        name, kind, ends[0], ends[1] or "", frames[0], frames[1], np.eye(3)["XYZ".index(value("physics:axis") or "X")]
    )
    if kind == "fixed":
        return joint
    si, instance = (math.pi / 180, "angular") if kind == "revolute" else (1.0, "linear")
    lower = value("physics:lowerLimit") * si
    upper = value("physics:upperLimit") * si
    drive = None
    if prim.HasAPI(UsdPhysics.DriveAPI, instance):
        stiffness, damping, target, velocity, mode = (
            value(f"drive:{instance}:physics:{key}")
            for key in ("stiffness", "damping", "targetPosition", "targetVelocity", "type")
        )
        drive = Drive(stiffness / si, damping / si, target * si, velocity * si, mode=mode)
    return replace(joint, limits=None if math.isinf(lower) and math.isinf(upper) else (lower, upper), drive=drive)
