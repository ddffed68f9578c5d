"""Reads the meshes or poses under `from_motion`, and fills a joint's keys with what they propose."""

from collections.abc import Mapping

import numpy as np

from afb_dag.formats.meshes.mesh_files import read_mesh_file
from afb_dag.formats.screening import screened
from afb_dag.formats.units import Z_UP_FROM
from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.geometry.meshes import body_surface, sample_surface, scene_surface, transform_mesh
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.names import identifier
from afb_dag.model.results import Memo
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointSettings, MotionSettings, PoseSettings
from afb_dag.physics.articulation.authoring import known_name
from afb_dag.physics.articulation.from_motion import JointProposal, joint_from_meshes, joint_from_poses
from afb_dag.physics.articulation.kinematics import inverse


def with_proposals(
    scene: Scene, joints: Mapping[str, JointSettings], files: Files, memo: Memo
) -> tuple[dict[str, JointSettings], dict[str, JointProposal]]:
    """The settings with their gaps filled, and the proposals. Like all keys, those are in the authored frame."""
    filled = dict(joints)
    proposals = {}
    bodies = {body.name: body for body in scene.bodies if body.parts}
    children = {joint.name: joint.child for joint in scene.mechanism.joints}
    for name, keys in joints.items():
        if keys.from_motion is None:
            continue
        if (child := keys.child or children.get(identifier(name))) is None:
            raise InputError("joint_incomplete", f"`joints.{name}` lacks `child`.", "Name the body that moved.")
        body = bodies[known_name(child, bodies, "body", f"joints.{name}.child")]
        surface = transform_mesh(inverse(scene.item_from_authored) @ body.item_from_body, body_surface(body))
        try:
            proposal = _propose(scene, surface, keys.from_motion, files, memo)
        except InputError as error:
            raise InputError(
                error.finding.code, f"`joints.{name}.from_motion`: {error.finding.message}", error.finding.remedy
            ) from error
        filled[name] = _filled(name, keys, proposal)
        proposals[identifier(name)] = proposal
    return filled, proposals


def _propose(scene: Scene, surface: Mesh, motion: MotionSettings, files: Files, memo: Memo) -> JointProposal:
    if isinstance(motion.before, PoseSettings) and isinstance(motion.after, PoseSettings):
        points = sample_surface(surface, 500)[0]
        return joint_from_poses(_pose(motion.before), _pose(motion.after), points, motion.uncertainty_mm * 1e-3)
    before = _read(scene, motion.before, files) if isinstance(motion.before, str) else surface
    return memo(joint_from_meshes, before, _read(scene, str(motion.after), files))


def _pose(pose: PoseSettings) -> Floats:
    if not any(pose.quaternion_wxyz):
        raise InputError("joint_incomplete", "A quaternion is zero.", "No turn is [1, 0, 0, 0].")
    return frame(rotation_from_quaternion(pose.quaternion_wxyz), pose.position_m)


def _read(scene: Scene, name: str, files: Files) -> Mesh:
    """A file takes the source's unit and up axis where it declares none, or where item.yaml overrides the source's."""
    reading = read_mesh_file(files.require(name), files)
    source = scene.conversion
    assert source is not None
    metres = source.metres_per_unit
    up_axis = source.stored_up_axis
    if reading.metres_per_unit and source.unit_from != "item" and "unit" not in reading.unstated:
        metres = reading.metres_per_unit
    if reading.up_axis and source.up_axis_from != "item" and "up_axis" not in reading.unstated:
        up_axis = reading.up_axis
    return transform_mesh(frame(Z_UP_FROM[up_axis] * metres), scene_surface(screened(reading.scene)))


def _filled(name: str, keys: JointSettings, proposal: JointProposal) -> JointSettings:
    """Given keys win. The observed range is turned round where a given axis points against the proposed one."""
    if keys.type is not None and keys.type.replace("continuous", "revolute") != proposal.kind:
        message = f"`joints.{name}` is {keys.type}, but its motion is that of a {proposal.kind} joint."
        raise InputError("motion_mismatch", message, "Remove `type`, or check the two observations.")
    sign = -1.0 if keys.axis is not None and proposal.axis @ keys.axis < 0 else 1.0
    observed = np.sort([0.0, sign * proposal.travel])
    proposed = {
        "type": proposal.kind,
        "axis": tuple(proposal.axis.tolist()),
        "anchor_m": tuple(proposal.anchor_m.tolist()),
    }
    if proposal.kind == "prismatic":
        proposed["limits_m"] = tuple(observed.tolist())
    elif keys.type != "continuous":
        proposed["limits_deg"] = tuple(np.degrees(observed).tolist())
    update = {key: value for key, value in proposed.items() if getattr(keys, key) is None}
    motion = keys.from_motion
    observations = [file for file in (motion.before, motion.after) if isinstance(file, str)] if motion else []
    return keys.model_copy(update=update | {"evidence": (*keys.evidence, *observations)})
