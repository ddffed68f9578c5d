"""A scene with fewer visual triangles, and how far it is from the source. Nothing physical rests on it."""

from dataclasses import replace

import meshoptimizer
import numpy as np

from afb_dag.geometry.canonical import compact
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import body_surface, sample_surface
from afb_dag.geometry.shading import distinct_rows
from afb_dag.model.arrays import Floats32, Ints, Mesh
from afb_dag.model.scene import Part, Scene

_LEAST_FACES = 12
"""Those of a box. No part is cut below this."""
_ANY_ERROR = 1.0
"""Of the part's size: only the count of triangles ends the simplification."""
_ATTEMPTS = 4
_SAMPLES = 20_000


def triangle_count(scene: Scene) -> int:
    return sum(len(part.mesh.faces) for body in scene.bodies for part in body.parts)


def measured_decimation(scene: Scene, most: int) -> tuple[Scene, float]:
    light = decimated(scene, most)
    return light, deviation_m(scene, light)


def decimated(scene: Scene, most: int) -> Scene:
    """Each part keeps its share of the triangles, its surfaces and its bounding box, so very many parts may overrun."""
    light = scene
    share = most / triangle_count(scene)
    for _ in range(_ATTEMPTS):
        if triangle_count(light) <= most:
            break
        bodies = [replace(b, parts=tuple(_decimated(part, share) for part in b.parts)) for b in scene.bodies]
        light = replace(scene, bodies=tuple(bodies))
        share *= (most / triangle_count(light)) ** 2
    return light


def deviation_m(source: Scene, light: Scene) -> float:
    """The largest distance from either surface to the other, at every vertex and at samples, body by body."""
    largest = 0.0
    for bodies in zip(source.bodies, light.bodies, strict=True):
        if bodies[0].parts:
            meshes = [compact(body_surface(body)) for body in bodies]
            for one, other in (meshes, meshes[::-1]):
                points = np.vstack([one.vertices, sample_surface(one, _SAMPLES)[0]])
                largest = max(largest, float(MeshQueries(other).distance(points).max()))
    return largest


def _decimated(part: Part, share: float) -> Part:
    count = len(part.mesh.faces)
    target = max(int(share * count), _LEAST_FACES)
    if count <= target:
        return part
    # A corner stands for all that share its place, UV and surface. Normals are made again from the new faces.
    points = part.mesh.vertices[part.mesh.faces.ravel()]
    surfaces = np.repeat(np.zeros(count, int) if part.face_surfaces is None else part.face_surfaces, 3)
    local = (points - points.mean(axis=0)).astype(np.float32)
    uvs = [] if part.uvs is None else [part.uvs.reshape(-1, 2)]
    first, indices = distinct_rows(local, surfaces[:, None].astype(np.float32), *uvs)
    extremes = np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])
    corners = first[_simplified(local[first], indices, target)]
    # The nearest point that is left moves to each extreme. One that is still lost comes back with its triangle.
    moved = points.copy()
    for extreme in points[extremes] if len(corners) else ():
        left = moved[corners.ravel()]
        nearest = left[np.linalg.norm(left - extreme, axis=1).argmin()]
        moved[corners.ravel()[(left == nearest).all(axis=1)]] = extreme
    lost = [corner for corner in extremes if not (moved[corners.ravel()] == points[corner]).all(axis=1).any()]
    lost += [np.argmax(surfaces == surface) for surface in np.setdiff1d(surfaces, surfaces[corners[:, 0]])]
    restored = 3 * np.unique(np.array(lost, int) // 3)[:, None] + np.arange(3)
    vertices, faces = np.unique(
        np.vstack([moved[corners], points[restored]]).reshape(-1, 3), axis=0, return_inverse=True
    )
    corners = np.vstack([corners, restored])
    return Part(
        part.name,
        Mesh(vertices, faces.reshape(-1, 3)),
        uvs=None if part.uvs is None else part.uvs.reshape(-1, 2)[corners],
        colours=None if part.colours is None else part.colours.reshape(-1, 4)[corners],
        face_surfaces=None if part.face_surfaces is None else surfaces[corners[:, 0]],
    )


def _simplified(points: Floats32, indices: Ints, target: int) -> Ints:
    """By collapsing edges. Where seams and borders stop that short of the target, by merging nearby points."""
    kept = np.empty(len(indices), dtype=np.uint32)
    goal = {"target_index_count": 3 * target, "target_error": _ANY_ERROR}
    length = meshoptimizer.simplify(kept, indices, points, **goal)
    if length > 3 * target:
        length = meshoptimizer.simplify_sloppy(kept, indices, points, **goal)
    return kept[:length].astype(np.int64).reshape(-1, 3)
