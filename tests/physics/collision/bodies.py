"""Meshes to decompose, and a sampled judge that shares no code with the proofs."""

import numpy as np
from manifold3d import Manifold
from scipy.spatial import ConvexHull

from afb_dag.geometry.canonical import canonical
from afb_dag.geometry.convex import convex_points, hull_mesh
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import concatenate, sample_surface
from afb_dag.model.arrays import Mesh
from afb_dag.model.shapes import Hull, Primitive


def mesh_of(solid):
    mesh = solid.to_mesh64()
    return canonical(Mesh(np.array(mesh.vert_properties[:, :3]), np.array(mesh.tri_verts, dtype=np.int64)))


def block(size, corner=(0, 0, 0)):
    return Manifold.cube(size).translate(corner)


def box(half_sides, centre=(0, 0, 0)):
    return Primitive("box", tuple(half_sides), frame(position=centre))


def window():
    """A 108 mm square frame, 4 mm thick, around a 100 mm opening."""
    return mesh_of(block((0.108, 0.108, 0.004)) - block((0.1, 0.1, 0.01), (0.004, 0.004, -0.002)))


def cup():
    """80 mm wide and high, with a 4 mm wall."""
    return Manifold.cylinder(0.08, 0.04, 0.04, 40) - Manifold.cylinder(0.08, 0.036, 0.036, 40).translate((0, 0, 0.004))


def carcass():
    """Five 15 mm panels, open towards +Y."""
    return mesh_of(block((0.6, 0.5, 0.4)) - block((0.57, 0.5, 0.37), (0.015, 0.015, 0.015)))


def without_faces(mesh, dropped):
    """`dropped` maps face centres to a mask."""
    return canonical(Mesh(mesh.vertices, mesh.faces[~dropped(mesh.vertices[mesh.faces].mean(axis=1))]))


def corners_of(shapes):
    return [convex_points(shape) if isinstance(shape, Hull | Primitive) else shape for shape in shapes]


def covered(points, shapes):
    inside = np.zeros(len(points), dtype=bool)
    for corners in corners_of(shapes):
        planes = ConvexHull(corners).equations
        inside |= (points @ planes[:, :3].T + planes[:, 3] <= 0).all(axis=1)
    return inside


def sampled_errors(mesh, shapes, within=lambda points: np.ones(len(points), dtype=bool)):
    """Lower bounds on the excess and the missing, with the shapes stored as float32."""
    hulls = [hull_mesh(corners.astype(np.float32).astype(np.float64)) for corners in corners_of(shapes)]
    skin, source = concatenate(hulls), MeshQueries(mesh)
    points, faces = sample_surface(skin, 6000)
    centres = np.repeat([hull.vertices.mean(axis=0) for hull in hulls], [len(hull.faces) for hull in hulls], axis=0)
    inner = points + (centres[faces] - points) * np.linspace(0, 1, len(points))[:, None]
    probes = np.vstack([points, inner[::3], skin.vertices])
    probes = probes[within(probes) & ~source.contains(probes)]
    surface = np.vstack([sample_surface(mesh, 4000)[0], mesh.vertices])
    surface = surface[within(surface) & ~covered(surface, shapes)]
    return source.distance(probes).max(initial=0), MeshQueries(skin).distance(surface).max(initial=0)
