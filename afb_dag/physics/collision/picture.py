"""Draws a collider's shapes, and its error as a heat map on both surfaces."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.meshes import loose_mesh
from afb_dag.geometry.render.drawing import Painted, fit_camera, heat, palette, png, render, side_by_side
from afb_dag.geometry.topology import collapsed
from afb_dag.geometry.triangles import edge_lengths, halve_longest_edges
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.colliders import Collider
from afb_dag.physics.collision.measure import INSIDE, joined, outer_surface
from afb_dag.physics.collision.proof.reference import Reference, build_reference

PATCH = 0.05
"""The longest edge of a patch of one colour, as a share of the body's longest side."""
MOST_FACES = 18_000


@dataclass(frozen=True, eq=False)
class ErrorField:
    """Small (n, 3, 3) `triangles` of one surface, in the body's frame, and the `other` that it is measured against."""

    triangles: Floats
    other: Reference

    def at(self, points: Floats) -> Floats:
        """In metres. As in the evidence, a point that the other encloses is no error in this direction."""
        local = self.other.scaling.local(points)
        outside = np.abs(self.other.winding(local)) < INSIDE
        errors = np.zeros(len(points))
        errors[outside] = self.other.nearest(local[outside])[0] * self.other.scaling.size
        return errors


def draw_collider(source: Mesh, collider: Collider) -> bytes:
    """A PNG: the shapes, and the two heat maps."""
    meshes = [convex_mesh(shape) for shape in collider.shapes]
    shapes = [Painted(mesh, colour) for mesh, colour in zip(meshes, palette(len(meshes)), strict=True)]
    views = [shapes, *([_heat_map(field, collider.tolerance_m)] for field in error_fields(source, collider))]
    camera = fit_camera(np.vstack([source.vertices, *(mesh.vertices for mesh in meshes)]))
    red = f"red {collider.tolerance_m * 1000:.3g} mm"
    labels = [f"{len(meshes)} x {collider.method}", f"collider, {red}", f"surface, {red}"]
    return png(side_by_side([render(view, camera, size=200) for view in views], labels))


def error_fields(source: Mesh, collider: Collider) -> tuple[ErrorField, ErrorField]:
    """The excess over the collider, and what is missing over the surface."""
    reference = build_reference(source)
    outer = outer_surface(joined(collider.shapes, reference.scaling), reference.scaling)
    return _field(outer, reference), _field(reference, outer)


def _field(surface: Reference, other: Reference) -> ErrorField:
    triangles = _patches(_coarse(surface.mesh) if len(surface.mesh.faces) > MOST_FACES else surface.tree.triangles)
    return ErrorField(surface.scaling.body(triangles), other)


def _heat_map(field: ErrorField, tolerance_m: float) -> Painted:
    """Blue is no error, and red the tolerance."""
    middles = field.triangles.mean(axis=1)
    return Painted(loose_mesh(field.triangles), lambda faces: heat(field.at(middles[faces]) / tolerance_m))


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
