"""Whether a body's solid and its collider agree on what is hollow."""

import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import concatenate, extent
from afb_dag.geometry.repair.openings import opens_up_or_sideways
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.colliders import Collider
from afb_dag.model.findings import Finding

PROBES = 2000
DEEP = 2.0
"""A probe counts where it is this many tolerances from the other shape, so that no allowed error explains it."""
NOTABLE = 0.1
"""The share of a shape's probes that makes a disagreement."""
_REMEDY = "Look at evidence/pictures/mesh_repair.png, and set `repairs: {open_shells: thicken}` or `fill`."


def hollow_disagreement(body: str, solid: Mesh, collider: Collider) -> Finding | None:
    """The collider may fill a sealed void, so filled space counts only where it is open to the outside."""
    shapes = concatenate(convex_mesh(shape) for shape in collider.shapes)
    points = solid.vertices.min(axis=0) + extent(solid.vertices) * np.random.default_rng(0).random((PROBES, 3))
    material = MeshQueries(solid)
    hulls = MeshQueries(shapes)
    in_solid = points[material.contains(points)]
    in_collider = points[hulls.contains(points)]
    uncovered = in_solid[hulls.outside_by(in_solid) > DEEP * collider.tolerance_m]
    if len(uncovered) > NOTABLE * len(in_solid):
        share = len(uncovered) / len(in_solid)
        return _finding(body, f"{share:.0%} of its solid is free space to its collider", uncovered)
    filled = in_collider[material.outside_by(in_collider) > DEEP * collider.tolerance_m]
    if len(filled) > NOTABLE * len(in_collider) and opens_up_or_sideways(solid, filled, np.zeros(3)):
        share = len(filled) / len(in_collider)
        return _finding(body, f"{share:.0%} of its collider is an open cavity of its solid", filled)
    return None


def _finding(body: str, difference: str, points: Floats) -> Finding:
    message = f"The mass and the contacts of body '{body}' disagree on what is hollow: {difference}."
    return Finding("hollow_disagreement", "warning", message, _REMEDY, place=body).at(body, points[0])
