"""Draws a collider's shapes, and its error as a heat map on both surfaces."""

import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.meshes import loose_mesh
from afb_dag.geometry.render.drawing import Painted, fit_camera, heat, palette, png, render, side_by_side
from afb_dag.geometry.topology import collapsed
from afb_dag.geometry.triangles import edge_lengths, halve_longest_edges
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.colliders import Collider
from afb_dag.physics.collision.measure import joined, outer_surface
from afb_dag.physics.collision.proof.reference import Reference, build_reference

PATCH = 0.05
"""The longest edge of a patch of one colour, as a share of the body's longest side."""
MOST_FACES = 18_000


def draw_collider(source: Mesh, collider: Collider) -> bytes:
    """A PNG: the shapes, and the two heat maps."""
    meshes = [convex_mesh(shape) for shape in collider.shapes]
    shapes = [Painted(mesh, colour) for mesh, colour in zip(meshes, palette(len(meshes)), strict=True)]
    views = [shapes, *([heat_map] for heat_map in heat_maps(source, collider))]
    camera = fit_camera(np.vstack([source.vertices, *(mesh.vertices for mesh in meshes)]))
    red = f"red {collider.tolerance_m * 1000:.3g} mm"
    labels = [f"{len(meshes)} x {collider.method}", f"collider, {red}", f"surface, {red}"]
    return png(side_by_side([render(view, camera, size=200) for view in views], labels))


def heat_maps(source: Mesh, collider: Collider) -> tuple[Painted, Painted]:
    """The collider by its distance from the surface, and the reverse. Blue is no distance, and red the tolerance."""
    reference = build_reference(source)
    outer = outer_surface(joined(collider.shapes, reference.scaling), reference.scaling)
    tolerance = collider.tolerance_m / reference.scaling.size
    return _heat_map(outer, reference, tolerance), _heat_map(reference, outer, tolerance)


def _heat_map(surface: Reference, other: Reference, tolerance: float) -> Painted:
    triangles = _patches(_coarse(surface.mesh) if len(surface.mesh.faces) > MOST_FACES else surface.tree.triangles)
    mesh = loose_mesh(surface.scaling.body(triangles))
    return Painted(mesh, heat(other.nearest(triangles.mean(axis=1))[0] / tolerance))


def _coarse(mesh: Mesh) -> Floats:
    """The triangles that remain when the points within a few pixels are merged."""
    cells = np.floor(mesh.vertices * 64).astype(np.int64) @ [1 << 20, 1 << 10, 1]
    _, first, cell_of = np.unique(cells, return_index=True, return_inverse=True)
    faces = cell_of[mesh.faces]
    return mesh.vertices[first][faces[~collapsed(faces)]]


def _patches(triangles: Floats) -> Floats:
    """Halve the longest edges until they are short, or there are enough faces."""
    done = [triangles[:0]]
    while len(triangles) and len(triangles) + sum(map(len, done)) < MOST_FACES // 2:
        long = edge_lengths(triangles).max(axis=1) > PATCH
        done.append(triangles[~long])
        triangles = halve_longest_edges(triangles[long])
    return np.concatenate([*done, triangles])
