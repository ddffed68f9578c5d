"""A filmstrip of the mechanism opening, with its axes, and a frame for the first collision."""

from collections.abc import Mapping, Sequence

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.geometry.render.drawing import BLUE, Marks, Painted, fit_camera, palette, png, render, side_by_side
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.physics.articulation.kinematics import body_poses
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.proof import SweepProof
from afb_dag.physics.articulation.wording import coordinate_text

_STILL_M = 1e-6
"""Less movement than this along an axis is rounding, and must not choose the camera's side."""
_CAMERA_Y = 1.2
_CAMERA_Z = 0.9
"""The camera looks from a corner, but off the diagonal, along which a box's edges would coincide."""


def sweep_picture(linkage: Linkage, surfaces: Mapping[str, Mesh], proof: SweepProof) -> bytes:
    labels = ["at rest", "halfway", "open"]
    marks = [list[Marks]() for _ in range(3)]
    strokes = {name: _stroke(linkage, name, span) for name, span in proof.clear_ranges.items()}
    states = [{name: linkage.rest[name] + share * way for name, way in strokes.items()} for share in (0.0, 0.5, 1.0)]
    for hit in (*proof.collisions, *proof.obstructions)[:1]:
        labels.append(f"contact at {coordinate_text(linkage.joints[hit.leg.joint], hit.first)}")
        marks.append([Marks(hit.point_m, radius_px=5)])
        states.append({**dict(hit.leg.others), hit.leg.joint: hit.first})
    poses = [body_poses(linkage.scene, linkage.mechanism, linkage.solve(state)) for state in states]
    meshes = [[transform_mesh(pose[name], mesh) for name, mesh in surfaces.items()] for pose in poses]
    points = np.vstack([mesh.vertices for placed in meshes for mesh in placed])
    camera = fit_camera(points, _users_side(meshes[0], meshes[1]))
    images = [
        render([*map(Painted, placed, palette(len(placed)))], camera, [*_axes(linkage, pose, camera.width / 16), *more])
        for placed, pose, more in zip(meshes, poses, marks, strict=True)
    ]
    return png(side_by_side(images, labels))


def _stroke(linkage: Linkage, joint: str, span: tuple[float, float]) -> float:
    """From rest to the farther end of the range. A joint without limits goes a quarter turn."""
    way = max((end - linkage.rest[joint] for end in reversed(span)), key=abs)
    return way if linkage.joints[joint].limits else float(np.clip(way, -np.pi / 2, np.pi / 2))


def _users_side(shut: Sequence[Mesh], ajar: Sequence[Mesh]) -> Floats:
    """Doors and drawers open towards the user, and lids up and away."""
    moves = [(after.vertices - before.vertices).mean(axis=0) for before, after in zip(shut, ajar, strict=True)]
    x, y, z = np.sum(moves, axis=0)
    sign = -1.0 if z > max(abs(x), abs(y)) else 1.0
    return np.array([np.copysign(1.0, sign * x + _STILL_M), np.copysign(_CAMERA_Y, sign * y - _STILL_M), _CAMERA_Z])


def _axes(linkage: Linkage, poses: Mapping[str, Floats], length: float) -> list[Marks]:
    ends = [
        transform_points(poses[joint.child] @ joint.child_from_joint, [np.zeros(3), length * joint.axis])
        for joint in linkage.joints.values()
    ]
    return [Marks(start, BLUE, 2.0, end) for start, end in ends]
