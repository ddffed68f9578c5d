"""Small meshes with known volumes and defects."""

import numpy as np

from afb_dag.geometry.canonical import canonical
from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.frames import rotation_from_quaternion
from afb_dag.geometry.meshes import area_vectors, concatenate, loose_mesh
from afb_dag.model.arrays import Mesh


def box(low=0.0, high=1.0):
    return hull_mesh(np.where(np.indices((2, 2, 2)).reshape(3, -1).T, high, low).astype(float))


def join(*meshes):
    return concatenate(meshes)


def inverted(mesh):
    return Mesh(mesh.vertices, mesh.faces[:, ::-1])


def without(mesh, chosen):
    return Mesh(mesh.vertices, np.delete(mesh.faces, chosen, axis=0))


def without_side(mesh, normal):
    return without(mesh, area_vectors(mesh) @ normal > 1e-9)


def soup(mesh):
    return Mesh(mesh.vertices[mesh.faces].reshape(-1, 3), np.arange(mesh.faces.size).reshape(-1, 3))


def tumbled(mesh, seed=0):
    return Mesh(mesh.vertices @ rotation_from_quaternion(np.random.default_rng(seed).normal(size=4)), mesh.faces)


def lathe(profile, sides=24):
    """Turns (radius, height) points about Z. A profile that runs outward and then up gives outward faces."""
    radius, height = np.array(profile, dtype=float).T
    turn = np.arange(sides) * 2 * np.pi / sides
    rings = [np.outer(radius, np.cos(turn)), np.outer(radius, np.sin(turn)), np.outer(height, np.ones(sides))]
    here = np.arange(len(radius) * sides).reshape(-1, sides)
    ahead = np.roll(here, -1, axis=1)
    faces = np.vstack(
        [
            np.stack(face, -1).reshape(-1, 3)
            for face in ((here[:-1], ahead[:-1], ahead[1:]), (here[:-1], ahead[1:], here[1:]))
        ]
    )
    mesh = Mesh(np.stack(rings, -1).reshape(-1, 3), faces)
    return without(mesh, ~area_vectors(mesh).any(axis=1))


def disc_area(radius, sides=24):
    return sides / 2 * radius**2 * np.sin(2 * np.pi / sides)


def ball(sides=24):
    tilt = np.linspace(0, np.pi, sides // 2 + 1)
    return lathe(np.column_stack([np.sin(tilt).round(15), -np.cos(tilt)]), sides)


def torus():
    turn = np.arange(13) % 12 * np.pi / 6
    return lathe(np.column_stack([2 + np.cos(turn) / 2, np.sin(turn) / 2]))


def sheet(cells=1):
    """The unit square in the plane z = 0."""
    x, y = np.indices((cells + 1, cells + 1)).reshape(2, -1) / cells
    at = np.arange((cells + 1) ** 2).reshape(cells + 1, -1)
    a, b, c, d = at[:-1, :-1].ravel(), at[1:, :-1].ravel(), at[1:, 1:].ravel(), at[:-1, 1:].ravel()
    return Mesh(np.column_stack([x, y, 0 * x]), np.vstack([np.column_stack([a, b, c]), np.column_stack([a, c, d])]))


def cube_of_sheets(cells):
    """The unit cube from six sheets with these numbers of cells, so that unequal neighbours meet in T-junctions."""
    sides = []
    for index, count in enumerate(cells):
        side = sheet(count)
        placed = Mesh(np.roll(side.vertices + np.array([0, 0, index % 2]), index // 2, axis=1), side.faces)
        sides.append(placed if index % 2 else inverted(placed))
    return join(*sides)


def volume(mesh):
    return np.linalg.det(mesh.vertices[mesh.faces] - mesh.vertices.mean(axis=0)).sum() / 6


def reexported(mesh, seed):
    """The same triangles, with other vertex and face orders, turned corners, split seams and unused vertices."""
    rng = np.random.default_rng(seed)
    loose = join(mesh, soup(mesh), Mesh(rng.normal(size=(3, 3)) * 50, mesh.faces[:0]))
    faces = loose.faces.reshape(2, -1, 3)[rng.integers(2, size=len(mesh.faces)), np.arange(len(mesh.faces))]
    faces = np.array([np.roll(face, rng.integers(3)) for face in rng.permutation(faces)])
    order = rng.permutation(len(loose.vertices))
    return Mesh(np.where(loose.vertices == 0, -0.0, loose.vertices)[order], np.argsort(order)[faces])


def scattered_triangles(seed, count=40):
    corners = np.random.default_rng(seed).normal(size=(count, 1, 3)) + np.random.default_rng(seed + 1).normal(
        scale=0.5, size=(count, 3, 3)
    )
    return canonical(loose_mesh(corners))
