"""Least squares for the corners of one hull: points on its faces are pulled along those faces' normals.

The pulls on a face add up to three rows, one for each of its corners: three of the normal equations' weights, and
their right-hand side.
"""

import numpy as np

from afb_dag.geometry.compiling import internal
from afb_dag.geometry.frames import TINY
from afb_dag.geometry.spatial.vectors import Vec, along, corners, cross, dot, height, put, row, scaled, sub
from afb_dag.model.arrays import Bools, Floats, Ints

BESIDE = -0.02
"""A point with a barycentric weight under this lies beside its triangle, perhaps on another in the same plane."""
SAME_PLANE = 1e-6
LEAST_DAMPING = 0.3
DAMPING = 0.02
"""A corner is held back as by so many pulls, and by this share of those on it, so it does not slide along a face."""
SWEEPS = 8
OVER_RELAXATION = 1.5
"""Each corner is solved alone, with its faces' weights lumped. That converges for any factor under two."""


@internal
def pull(
    points: Floats, faces: Ints, planes: Floats, face: int, at: Vec, by: float, weight: float, pulls: Floats
) -> None:
    """Ask that the face move outward `by` so much, `at` a point of it."""
    shares = _barycentric(points, faces, face, at)
    if min(shares) < BESIDE:
        level = height(planes, face, at) - SAME_PLANE
        for other in range(len(planes)):
            if height(planes, other, at) > level:
                theirs = _barycentric(points, faces, other, at)
                if min(theirs) > min(shares):
                    shares = theirs
                    face = other
        shares = max(shares[0], 0.0), max(shares[1], 0.0), max(shares[2], 0.0)
        shares = scaled(shares, 1 / (shares[0] + shares[1] + shares[2]))
    for corner in range(3):
        for other in range(3):
            pulls[face, corner, other] += weight * shares[corner] * shares[other]
        pulls[face, corner, 3] += weight * shares[corner] * by


@internal
def _barycentric(points: Floats, faces: Ints, face: int, at: Vec) -> Vec:
    a = row(points, faces[face, 0])
    ab = sub(row(points, faces[face, 1]), a)
    ac = sub(row(points, faces[face, 2]), a)
    normal = cross(ab, ac)
    whole = dot(normal, normal) + TINY
    of_b = dot(cross(sub(at, a), ac), normal) / whole
    of_c = dot(cross(ab, sub(at, a)), normal) / whole
    return 1 - of_b - of_c, of_b, of_c


@internal
def corner_moves(faces: Ints, planes: Floats, pulls: Floats, free: Bools) -> Floats:
    """The move of each corner that suits the pulls best."""
    stiffness, damping = _stiffness(faces, planes, pulls, len(free))
    moves = np.zeros((len(free), 3))
    forces = np.empty((len(free), 3))
    for _ in range(SWEEPS):
        for corner in range(len(free)):
            put(forces, corner, scaled(row(moves, corner), -damping[corner]))
        for face in range(len(faces)):
            normal = row(planes, face)
            a = dot(normal, row(moves, faces[face, 0]))
            b = dot(normal, row(moves, faces[face, 1]))
            c = dot(normal, row(moves, faces[face, 2]))
            for side in range(3):
                left = pulls[face, side, 3] - dot(row(pulls[face], side), (a, b, c))
                put(forces, faces[face, side], along(row(forces, faces[face, side]), normal, left))
        for corner in range(len(free)):
            x, y, z = corners(stiffness, corner)
            force = row(forces, corner)
            step = dot(cross(y, z), force), dot(cross(z, x), force), dot(cross(x, y), force)
            put(moves, corner, along(row(moves, corner), step, free[corner] * OVER_RELAXATION / dot(x, cross(y, z))))
    return moves


@internal
def _stiffness(faces: Ints, planes: Floats, pulls: Floats, count: int) -> tuple[Floats, Floats]:
    """A 3 by 3 matrix for each corner, and the damping that is part of it."""
    stiffness = np.zeros((count, 3, 3))
    for face in range(len(faces)):
        for side in range(3):
            weight = pulls[face, side, 0] + pulls[face, side, 1] + pulls[face, side, 2]
            for first in range(3):
                for second in range(3):
                    stiffness[faces[face, side], first, second] += weight * planes[face, first] * planes[face, second]
    damping = np.empty(count)
    for corner in range(count):
        trace = stiffness[corner, 0, 0] + stiffness[corner, 1, 1] + stiffness[corner, 2, 2]
        damping[corner] = LEAST_DAMPING + DAMPING * trace
        for axis in range(3):
            stiffness[corner, axis, axis] += damping[corner]
    return stiffness, damping
