"""The inertia at each joint, from which the loaders choose what is stable."""

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.model.exports import exported_inertial
from afb_dag.physics.articulation.kinematics import ancestry, joint_line, roots
from afb_dag.physics.mass.inertia import transform_inertial


def felt_inertias(item: ExportedItem) -> dict[str, float]:
    """The inertia that a load on each moving joint meets in the reference pose, with all else free and no armature.

    Bullet's own `calculateMassMatrix` fails on a tensor that rounding has left a hair from symmetric.
    """
    moving = {joint.name: joint for joint in item.mechanism.joints if joint.kind != "fixed"}
    if not moving:
        return {}
    chains = ancestry(item.scene, item.mechanism)
    tops = roots(item.scene, item.mechanism)
    floating = {top: len(moving) + 6 * n for n, top in enumerate(dict.fromkeys(filter(None, tops.values())))}
    columns = {name: n for n, name in enumerate(moving)}
    lines = {name: joint_line(item.scene, joint) for name, joint in moving.items()}
    matrix = np.zeros((len(moving) + 6 * len(floating),) * 2)
    for body in item.scene.bodies:
        mass = transform_inertial(body.item_from_body, exported_inertial(item.mass.bodies, body.name))
        linear, angular = np.zeros((2, 3, len(matrix)))
        for joint in (joint for joint in chains[body.name] if joint.name in moving):
            anchor, axis = lines[joint.name]
            turns = joint.kind == "revolute"
            linear[:, columns[joint.name]] = np.cross(axis, mass.centre_m - anchor) if turns else axis
            angular[:, columns[joint.name]] = axis * turns
        if top := tops[body.name]:
            base = slice(floating[top], floating[top] + 6)
            linear[:, base] = np.hstack([np.eye(3), np.cross(np.eye(3), mass.centre_m).T])
            angular[:, base] = np.eye(3, 6, 3)
        matrix += mass.mass_kg * linear.T @ linear + angular.T @ mass.inertia_kg_m2 @ angular
    return dict(zip(moving, (1 / np.diag(np.linalg.inv(matrix))).tolist(), strict=False))
