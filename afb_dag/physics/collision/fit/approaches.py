"""Approaches: lines along which something can come to the surface, and where each passes through a hull.

They are a float32 array of six rows: a point of the surface, and the normal there into free space.
"""

import numpy as np

from afb_dag.geometry.compiling import compiled, internal
from afb_dag.geometry.spatial.queries import nearest_within
from afb_dag.geometry.spatial.tree import TriangleTree
from afb_dag.geometry.spatial.vectors import Vec, along, corners, cross, normalised, row, scaled, sub
from afb_dag.geometry.spatial.winding import Boundary, winding
from afb_dag.model.arrays import Floats, Floats32, Ints
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.clouds import FAR, vectorised
from afb_dag.physics.collision.search.targets import IN_MATERIAL, scattered

LENGTH = 0.05
"""An approach starts this share of the size off the surface."""
CLEAR = 0.04
"""Its start is this far from all surface, so that crevices which nothing enters do not count."""
JUST_OFF = 1e-6
OFF_EDGE = 0.01
"""A point moves this share of the way to the middle of its face, to be clear of the next face."""
ASKEW = np.float32(1e-9)
"""Keeps a line from being exactly parallel to a face."""
TOP, TOP_FACE, BOTTOM, BOTTOM_FACE = range(4)
"""The rows of `spans`. A line meets a hull where its top is no lower than its bottom."""


def find_approaches(reference: Reference, count: int, hull_corners: Floats) -> Floats32:
    """To about so many even points, and to the corners that lie on the surface, where a hull soonest lets one past.

    A sheet is approached from both sides.
    """
    points, faces = scattered(reference.tree.triangles, np.sqrt(reference.areas.sum() / count))
    distances, corner_faces = reference.nearest(hull_corners)
    corner_faces = corner_faces[distances < JUST_OFF]
    tips = hull_corners[distances < JUST_OFF]
    tips += OFF_EDGE * (reference.tree.triangles[corner_faces].mean(axis=1) - tips)
    found = _clear(reference.tree, reference.boundary, np.vstack([points, tips]), np.append(faces, corner_faces))
    return np.ascontiguousarray(found.T)


@compiled
def _clear(tree: TriangleTree, boundary: Boundary, points: Floats, faces: Ints) -> Floats32:
    found = np.empty((2 * len(points), 6), np.float32)
    count = 0
    for index in range(len(points)):
        point = row(points, index)
        a, b, c = corners(tree.triangles, faces[index])
        front = normalised(cross(sub(b, a), sub(c, a)))
        for normal in (front, scaled(front, -1.0)):
            if winding(tree, boundary, along(point, normal, JUST_OFF), 0.0)[0] > IN_MATERIAL:
                continue
            if nearest_within(tree, along(point, normal, LENGTH), faces[index], CLEAR)[1] == faces[index]:
                for axis in range(3):
                    found[count, axis] = point[axis]
                    found[count, 3 + axis] = normal[axis]
                count += 1
            if not len(boundary.edges):
                break
    return found[:count]


@internal
def approach(approaches: Floats32, index: int) -> tuple[Vec, Vec]:
    """The point and the normal."""
    point = np.float64(approaches[0, index]), np.float64(approaches[1, index]), np.float64(approaches[2, index])
    return point, (np.float64(approaches[3, index]), np.float64(approaches[4, index]), np.float64(approaches[5, index]))


@vectorised
def spans(approaches: Floats32, planes: Floats) -> Floats32:
    """How far above its point each line enters the planes and leaves them, and through which."""
    found = np.zeros((4, approaches.shape[1]), np.float32)
    top = found[TOP]
    top_face = found[TOP_FACE]
    bottom = found[BOTTOM]
    bottom_face = found[BOTTOM_FACE]
    for index in range(len(top)):
        top[index] = FAR
        bottom[index] = -FAR
    for plane in range(len(planes)):
        x = np.float32(planes[plane, 0])
        y = np.float32(planes[plane, 1])
        z = np.float32(planes[plane, 2])
        offset = np.float32(planes[plane, 3])
        face = np.float32(plane)
        for index in range(len(top)):
            rate = x * approaches[3, index] + y * approaches[4, index] + z * approaches[5, index] + ASKEW
            at = (offset - x * approaches[0, index] - y * approaches[1, index] - z * approaches[2, index]) / rate
            lowers = (rate > 0) & (at < top[index])
            raises = (rate < 0) & (at > bottom[index])
            top[index] = at if lowers else top[index]
            top_face[index] = face if lowers else top_face[index]
            bottom[index] = at if raises else bottom[index]
            bottom_face[index] = face if raises else bottom_face[index]
    return found
