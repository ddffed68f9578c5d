"""Forward kinematics of the joint tree."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from afb_dag.geometry.frames import unit
from afb_dag.model.arrays import Floats
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.scene import Body, Scene

ROBOT_HINGES = 3
"""A robot has so many hinges in series, and so many independent joints. Furniture and grippers have fewer."""


def moving_joints(mechanism: Mechanism) -> list[Joint]:
    return [joint for joint in mechanism.joints if joint.kind != "fixed"]


def inverse(poses: Floats) -> Floats:
    return np.asarray(np.linalg.inv(poses), dtype=np.float64)


def joint_motion(joint: Joint, q: ArrayLike) -> Floats:
    """The child's joint frame in the parent's: a (4, 4) matrix for each value of `q`."""
    values = np.asarray(q, dtype=np.float64)[..., None]
    motion = np.tile(np.eye(4), (*values.shape, 1))
    if joint.kind == "prismatic":
        motion[..., :3, 3] = values * joint.axis
    elif joint.kind == "revolute":
        x, y, z = joint.axis
        skew = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
        motion[..., :3, :3] += np.sin(values)[..., None] * skew + (1 - np.cos(values))[..., None] * (skew @ skew)
    return motion


def all_coordinates(mechanism: Mechanism, q: Mapping[str, ArrayLike]) -> dict[str, Floats]:
    """Every moving joint's coordinate. One that `q` omits follows the joint that it mimics, or is zero."""
    joints = {joint.name: joint for joint in moving_joints(mechanism)}

    def value(name: str) -> Floats:
        mimic = joints[name].mimic
        if name in q or mimic is None:
            return np.asarray(q.get(name, 0.0), dtype=np.float64)
        return mimic.multiplier * value(mimic.joint) + mimic.offset

    return {name: value(name) for name in joints}


def body_poses(scene: Scene, mechanism: Mechanism, q: Mapping[str, ArrayLike]) -> dict[str, Floats]:
    """Each body's `item_from_body`, with floating bodies left where they are.

    Where the values of `q` are arrays of one shape, every pose has that shape in front.
    """
    coordinates = all_coordinates(mechanism, q)
    shape = np.broadcast_shapes(*(values.shape for values in coordinates.values()))
    poses = {body.name: np.broadcast_to(body.item_from_body, (*shape, 4, 4)) for body in scene.bodies}
    for joint in mechanism.joints:
        item_from_joint = (
            joint.parent_from_joint if joint.parent is None else poses[joint.parent] @ joint.parent_from_joint
        )
        motion = joint_motion(joint, np.broadcast_to(coordinates.get(joint.name, 0.0), shape))
        poses[joint.child] = item_from_joint @ motion @ np.linalg.inv(joint.child_from_joint)
    return poses


def joint_frames(scene: Scene, joint: Joint) -> tuple[Floats, Floats]:
    """The joint's frame in the item's reference pose, as the parent has it and as the child has it."""
    poses = {body.name: body.item_from_body for body in scene.bodies}
    item_from_parent = np.eye(4) if joint.parent is None else poses[joint.parent]
    return item_from_parent @ joint.parent_from_joint, poses[joint.child] @ joint.child_from_joint


def joint_line(scene: Scene, joint: Joint) -> tuple[Floats, Floats]:
    """The anchor and the unit axis, in the item's frame and reference pose."""
    item_from_joint = joint_frames(scene, joint)[0]
    return item_from_joint[:3, 3], unit(item_from_joint[:3, :3] @ joint.axis)


def ancestry(scene: Scene, mechanism: Mechanism) -> dict[str, tuple[Joint, ...]]:
    """For each body, the joints that lead to it from its root."""
    chains: dict[str, tuple[Joint, ...]] = {body.name: () for body in scene.bodies}
    for joint in mechanism.joints:
        chains[joint.child] = (*(() if joint.parent is None else chains[joint.parent]), joint)
    return chains


def is_robot(scene: Scene, mechanism: Mechanism) -> bool:
    """Whether the item has a limb, which can strike the rest of it unless a planner keeps it from doing so."""
    chains = ancestry(scene, mechanism).values()
    hinges = (sum(joint.kind == "revolute" for joint in chain) for chain in chains)
    independent = sum(not joint.mimic for joint in moving_joints(mechanism))
    return min(max(hinges, default=0), independent) >= ROBOT_HINGES


def roots(scene: Scene, mechanism: Mechanism) -> dict[str, str | None]:
    """For each body, the floating body at the top of its tree, or None where the tree hangs on the world."""
    return {name: chain[0].parent if chain else name for name, chain in ancestry(scene, mechanism).items()}


def welded_groups(scene: Scene, mechanism: Mechanism) -> dict[str, list[Body]]:
    """For each body, all that fixed joints weld to it, itself and bare frames included. The world joins no groups."""
    tops = {body.name: body.name for body in scene.bodies}
    for joint in mechanism.joints:
        if joint.kind == "fixed" and joint.parent is not None:
            tops[joint.child] = tops[joint.parent]
    members = defaultdict(list)
    for body in scene.bodies:
        members[tops[body.name]].append(body)
    return {name: members[top] for name, top in tops.items()}


def static_bodies(scene: Scene, mechanism: Mechanism) -> list[Body]:
    """The bodies of all groups that are welded to the world."""
    groups = welded_groups(scene, mechanism)
    anchored = [joint.child for joint in mechanism.joints if joint.kind == "fixed" and joint.parent is None]
    static = {body.name for name in anchored for body in groups[name]}
    return [body for body in scene.bodies if body.name in static]
