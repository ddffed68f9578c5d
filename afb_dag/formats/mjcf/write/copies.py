"""Parts that are copies of each other, such as the servos of an arm, so that they can share their files."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.frames import frame, transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.digests import sha256
from afb_dag.model.scene import Part, Scene

LEAST_FACES = 500
"""A smaller part costs less as triangles in its body's mesh than as a geom of its own."""
_ROUNDING = float(np.finfo(np.float32).eps)
_NORMAL_SLACK = 1e-3
"""Shading does not show a smaller turn."""


@dataclass(frozen=True, eq=False)
class Copy:
    """`body_from_original` takes the original's points, as its own body has them, to this part's."""

    body: str
    part: Part
    body_from_original: Floats


def repeated_parts(scene: Scene) -> list[list[Copy]]:
    """Each group of two or more parts that differ only by a rigid move, with its original first."""
    groups: dict[str, list[list[Copy]]] = {}
    for body in scene.bodies:
        for part in body.parts:
            if len(part.mesh.faces) >= LEAST_FACES:
                _join(groups.setdefault(_unmoved_content(part), []), body.name, part)
    return [group for alike in groups.values() for group in alike if len(group) > 1]


def _unmoved_content(part: Part) -> str:
    arrays = (part.mesh.faces, part.uvs, part.colours, part.face_surfaces)
    content = sha256(b"|".join(b"" if array is None else array.tobytes() for array in arrays))
    return f"{len(part.mesh.vertices)} {part.normals is None} {content}"


def _join(groups: list[list[Copy]], body: str, part: Part) -> None:
    for group in groups:
        if (move := _rigid_move(group[0].part, part)) is not None:
            group.append(Copy(body, part, move))
            return
    groups.append([Copy(body, part, np.eye(4))])


def _rigid_move(original: Part, part: Part) -> Floats | None:
    """Kabsch's best fit, if it is as exact as single precision."""
    source = original.mesh.vertices
    target = part.mesh.vertices
    left, _, right = np.linalg.svd((target - target.mean(axis=0)).T @ (source - source.mean(axis=0)))
    turn = left @ np.diag([1.0, 1.0, np.linalg.det(left @ right)]) @ right
    move = frame(turn, target.mean(axis=0) - turn @ source.mean(axis=0))
    same = np.abs(transform_points(move, source) - target).max() <= _ROUNDING * np.abs(target).max()
    if same and original.normals is not None and part.normals is not None:
        same = np.allclose(original.normals @ turn.T, part.normals, atol=_NORMAL_SLACK)
    return move if same else None
