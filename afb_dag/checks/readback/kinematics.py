"""The saved USD and MJCF, read back and compared with the mechanism that they were written from."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import mujoco
import numpy as np
from pxr import Usd

from afb_dag.checks.readback.quantities import differences, motion_values
from afb_dag.formats.exported import scene_reach_m
from afb_dag.formats.mjcf.load import load_spec
from afb_dag.formats.usd.read.reader import read_stage
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.geometry.meshes import body_surface, box_corners
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import MjcfModel
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.wording import millimetres
from afb_dag.physics.articulation.contract import check_contract
from afb_dag.physics.articulation.kinematics import body_poses, moving_joints
from afb_dag.simulation.engine import compile_spec

CONFIGURATIONS = 32
"""How many random poses of the joints are compared."""
_ROUNDING = 4 * float(np.finfo(np.float32).eps)
"""USD holds joint frames in single precision, which from some twenty metres on is coarser than the threshold."""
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
    read = read_stage(stage, visuals=False).scene
    found = {joint.name: joint for joint in read.mechanism.joints}
    faults = [finding for finding in read.findings if finding.severity == "error"]
    faults += [
        _mismatch("USD", joint.name, f"is not a typed {joint.kind} joint")
        for joint in mechanism.joints
        if joint.name not in found or found[joint.name].kind != joint.kind
    ]
    if faults:
        return Agreement(None, tuple(faults))
    bodies = {shown: body for body, shown in paths.body_names.items()}
    poses = {bodies[body.name]: body.item_from_body for body in read.bodies}
    saved_scene = Scene(tuple(replace(body, item_from_body=poses[body.name]) for body in scene.bodies))
    saved = Mechanism(tuple(_renamed(found[joint.name], bodies) for joint in mechanism.joints))
    if faults := [finding for finding in check_contract(saved_scene, saved, limits) if finding.severity == "error"]:
        return Agreement(None, tuple(faults))
    q = _configurations(mechanism)
    agreement = _compare("USD", body_poses(saved_scene, saved, q), scene, mechanism, q, limits)
    for joint in moving_joints(mechanism):
        faults += _value_faults("USD", joint, found[joint.name], scene)
    return replace(agreement, findings=(*agreement.findings, *faults))


def mjcf_agreement(saved: MjcfModel, scene: Scene, mechanism: Mechanism, limits: JointThresholds) -> Agreement:
    """MuJoCo's own kinematics, and its limits. Drives and friction are judged by what they do, in the trials."""
    model = compile_spec(load_spec(saved))
    data = mujoco.MjData(model)
    q = _configurations(mechanism)
    # The frames between the joints of one body are not in the model.
    sharing = Counter(saved.body_names.values())
    own = [body.name for body in scene.bodies if body.parts or sharing[saved.body_names[body.name]] == 1]
    poses = {name: np.tile(np.eye(4), (CONFIGURATIONS, 1, 1)) for name in own}
    for index in range(CONFIGURATIONS):
        for name, values in q.items():
            data.joint(saved.joint_names[name]).qpos = values[index] + saved.joint_zeros.get(name, 0.0)
        mujoco.mj_kinematics(model, data)
        for name, pose in poses.items():
            body = data.body(saved.body_names[name])
            pose[index, :3, :3] = body.xmat.reshape(3, 3)
            pose[index, :3, 3] = body.xpos
    agreement = _compare("MJCF", poses, scene, mechanism, q, limits)
    faults: list[Finding] = []
    for joint in moving_joints(mechanism):
        compiled = model.joint(saved.joint_names[joint.name])
        limits_found = compiled.range - saved.joint_zeros.get(joint.name, 0.0)
        found = replace(joint, limits=tuple(limits_found) if compiled.limited else None)
        faults += _value_faults("MJCF", joint, found, scene)
    return replace(agreement, findings=(*agreement.findings, *faults))


def _renamed(joint: Joint, bodies: Mapping[str, str]) -> Joint:
    """Under the records' names, and free of its leader."""
    return replace(joint, parent=bodies[joint.parent] if joint.parent else None, child=bodies[joint.child], mimic=None)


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
    for body in (body for body in scene.bodies if body.name in poses):
        corners = box_corners(body_surface(body).vertices) if body.parts else np.zeros((1, 3))
        points = np.column_stack([corners, np.ones(len(corners))]).T
        errors[body.name] = float(np.linalg.norm((poses[body.name] - expected[body.name]) @ points, axis=-2).max())
        reach = max(reach, float(np.abs(expected[body.name] @ points).max()))
    allowed = max(limits.frame_error_mm / 1000, _ROUNDING * reach)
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


def _value_faults(what: str, joint: Joint, saved: Joint, scene: Scene) -> Iterator[Finding]:
    reach_m = scene_reach_m(scene)
    for each in differences(dict(motion_values(joint, reach_m)), dict(motion_values(saved, reach_m)), what)[:1]:
        text = f"has {each.label} {each.found} in SI units, where the source has {each.expected}"
        yield _mismatch(what, joint.name, text)


def _mismatch(what: str, joint: str, text: str) -> Finding:
    return Finding(
        "joint_export_differs", "error", f"In the saved {what}, the joint {joint} {text}.", _REMEDY, place=joint
    )
