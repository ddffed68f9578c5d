"""Rigid and affine frames as (4, 4) matrices. Quaternions are scalar first."""

import numpy as np
from numpy.typing import ArrayLike

from afb_dag.model.arrays import Floats

TINY = 1e-300
"""Added to a divisor, it makes 0 / 0 zero and changes no other quotient."""
_MANY_COORDINATES = 1000
"""With fewer, a look at the transform costs more than it can save."""
_NEARLY_PARALLEL = 0.9
"""A cross product of unit vectors is poorly conditioned above this cosine."""


def frame(rotation: ArrayLike | None = None, position: ArrayLike = (0.0, 0.0, 0.0)) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3] = np.eye(3) if rotation is None else rotation
    matrix[:3, 3] = position
    return matrix


def transform_points(target_from_source: Floats, points: ArrayLike) -> Floats:
    """Move one point, or an array whose last axis has three coordinates."""
    moved: Floats = np.asarray(points, dtype=np.float64) @ target_from_source[:3, :3].T
    shift = target_from_source[:3, 3]
    # Adding rows of three takes longer than the product. A zero is still added, since it clears negative zeros.
    moved += shift if moved.size < _MANY_COORDINATES or shift.any() else 0.0
    return moved


def unit(vector: ArrayLike) -> Floats:
    values = np.asarray(vector, dtype=np.float64)
    return values / np.linalg.norm(values)


def rotation_about(axis: ArrayLike, angle_rad: float) -> Floats:
    return rotation_from_quaternion([np.cos(angle_rad / 2), *(np.sin(angle_rad / 2) * unit(axis))])


def rotation_with_z(axis: ArrayLike) -> Floats:
    """A rotation whose third column is `axis`; the identity for Z itself."""
    z = unit(axis)
    x = unit(np.cross([0.0, 1.0, 0.0], z) if abs(z[1]) < _NEARLY_PARALLEL else np.cross(z, [0.0, 0.0, 1.0]))
    return np.column_stack([x, np.cross(z, x), z])


# The two conversions are written out because importing scipy.spatial would double a small rebuild's time.
def rotation_from_quaternion(quaternion: ArrayLike) -> Floats:
    w, x, y, z = unit(quaternion)
    skew = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    return np.asarray(np.eye(3) + 2 * w * skew + 2 * skew @ skew)


def quaternion_from_rotation(rotation: Floats) -> Floats:
    """The unit quaternion, with a scalar part that is not negative."""
    trace = np.trace(rotation)
    outer = np.empty((4, 4))
    outer[0, 0] = 1 + trace
    outer[0, 1:] = outer[1:, 0] = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
    outer[1:, 1:] = rotation + rotation.T + (1 - trace) * np.eye(3)
    quaternion = unit(outer[np.argmax(np.diag(outer))])
    return -quaternion if quaternion[0] < 0 else quaternion


def rotation_from_rpy(angles_rad: ArrayLike) -> Floats:
    """Roll, pitch and yaw turn about the fixed X, Y and Z, in that order."""
    rotation = np.eye(3)
    for axis, angle in zip(np.eye(3), np.asarray(angles_rad), strict=True):
        rotation = rotation_about(axis, angle) @ rotation if angle else rotation
    return rotation


def pose_vector(target_from_source: Floats) -> Floats:
    """The position and then the quaternion, as MuJoCo orders them."""
    return np.concatenate([target_from_source[:3, 3], quaternion_from_rotation(target_from_source[:3, :3])])


def pose_frame(pose: Floats) -> Floats:
    """The inverse of `pose_vector`."""
    return frame(rotation_from_quaternion(pose[3:]), pose[:3])
