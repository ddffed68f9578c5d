"""Colliders that would fit their surface well if they were turned, as when only one of two meshes is made Z up."""

import itertools
from collections.abc import Sequence

import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import concatenate, extent, sample_surface
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.findings import Finding
from afb_dag.model.shapes import Convex
from afb_dag.model.wording import millimetres

SAMPLES = 300
MISFIT = 0.1
"""Colliders are only suspected when they leave surface bare by this share of its longest side."""
BETTER = 0.2
"""A turn explains the misfit when it leaves less than this share of it."""
_TURNS = [
    turn
    for order in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
    if np.linalg.det(turn := np.eye(3)[list(order)] * signs) > 0
]
"""The 24 rotations that map axes onto axes."""


def turned_collider(body: str, surface: Mesh, shapes: Sequence[Convex]) -> Finding | None:
    """Tries each turn about the body's origin, and about the middle of the colliders."""
    solid = concatenate(convex_mesh(shape) for shape in shapes)
    queries = MeshQueries(solid)
    points = sample_surface(surface, SAMPLES)[0]
    bare_m = queries.outside_by(points).max()
    if bare_m < MISFIT * extent(surface.vertices).max():
        return None
    drawn = MeshQueries(surface)
    corners = solid.vertices[:: max(1, len(solid.vertices) // SAMPLES)]
    pivots = [(np.zeros(3), np.zeros(3)), (_middle(solid), _middle(surface))]
    for turn, (pivot, target) in itertools.product(_TURNS, pivots):
        left_m = queries.outside_by((points - target) @ turn + pivot).max()
        proud_m = drawn.outside_by((corners - pivot) @ turn.T + target).max() if left_m < BETTER * bare_m else np.inf
        if np.trace(turn) < 3 and proud_m < BETTER * bare_m:
            degrees = np.degrees(np.arccos((np.trace(turn) - 1) / 2))
            message = (
                f"The colliders of {body} leave its surface bare by {millimetres(bare_m)}, and would fit it if they "
                f"were turned by {degrees:.0f}°."
            )
            remedy = "Give the collision and visual geometry the same frame and up axis."
            return Finding("collider_misplaced", "error", message, remedy, actual=millimetres(bare_m), place=body)
    return None


def _middle(mesh: Mesh) -> Floats:
    return np.asarray(mesh.vertices.min(axis=0) + extent(mesh.vertices) / 2)
