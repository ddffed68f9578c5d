"""The finite problem that stands in for the real one: targets to hold, and witnesses to keep out."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.meshes import triangle_areas
from afb_dag.geometry.spatial.polytope import plane_heights, shifted
from afb_dag.model.arrays import Floats, Ints
from afb_dag.physics.collision.proof.demands import Demands, Zone
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.search.targets import scatter, sink, thinned
from afb_dag.physics.collision.search.witnesses import witness_lattice, witnesses_at

WITNESS_LEVEL = 0.92
"""The share of a tolerance at which witnesses stand. Hulls bulge a little between them."""
TARGET_DEPTH = 0.7
MOST_SAMPLES = 30_000
"""Per body, and a quarter of it per region. Where this makes samples sparse, the proofs supply the missing ones."""
WIDEST_SPACING = 0.03


@dataclass(frozen=True, eq=False)
class Samples:
    """The first `targets` lie under the points `surface`, with these outward `normals`. The rest lie inside."""

    targets: Floats
    surface: Floats
    normals: Floats
    witnesses: Floats
    spacing: float


def sample(demands: Demands, outline: Floats, solid: Reference | None) -> Samples:
    """`outline` holds planes around the body. What a `solid` leaves empty is kept out too, as in a one-sheet cup."""
    reference = demands.reference
    spacing = _spacing(demands.zones[0], MOST_SAMPLES)
    surface = []
    witnesses = []
    for zone in demands.binding:
        is_region = zone.surface is not None and len(zone.planes)
        step = min(spacing, _spacing(zone, MOST_SAMPLES // 4)) if is_region else spacing
        witnesses.append(witness_lattice(reference.tree, reference.boundary, *_forbidden(demands, zone), outline, step))
        if zone.surface is not None and len(zone.surface):
            points = scatter(zone.surface, 0.6 * step)
            surface.append((points[thinned(points, step)], step))
    targets, points, normals = (
        np.vstack(column) for column in zip(*(_under(demands, *one) for one in surface), strict=True)
    )
    inner = _interior(reference, spacing)
    if solid is not None:
        witnesses.append(
            witness_lattice(solid.tree, solid.boundary, *_forbidden(demands, demands.zones[0]), outline, spacing)
        )
        inner = inner[solid.winding(inner) > 0.5]
    return Samples(np.vstack([targets, inner]), points, normals, np.vstack(witnesses), spacing)


def witnesses_for(demands: Demands, zone: Zone, faults: Floats) -> Floats:
    reference = demands.reference
    return np.asarray(witnesses_at(reference.tree, reference.boundary, *_forbidden(demands, zone), faults))


def tolerances_at(demands: Demands, points: Floats) -> Floats:
    """The tolerance for cover at each point."""
    tolerances = np.full(len(points), demands.tolerance)
    for zone in demands.binding[1:]:
        if zone.surface is not None:
            inside = plane_heights(zone.planes, points) <= zone.tolerance
            tolerances[inside] = np.minimum(tolerances[inside], zone.tolerance)
    return tolerances


def _forbidden(demands: Demands, zone: Zone) -> tuple[Floats, float]:
    """A zone a little larger and stricter than the proven one, so that keeping its witnesses out is real progress."""
    tightest = min(one.tolerance for one in demands.binding if one.surface is not None)
    return shifted(zone.planes, 0.1 * max(tightest, zone.tolerance)), WITNESS_LEVEL * zone.tolerance


def _spacing(zone: Zone, most: int) -> float:
    assert zone.surface is not None
    area = triangle_areas(zone.surface).sum()
    return max(min(1.0 * zone.tolerance, WIDEST_SPACING), float(np.sqrt(area / most)), 1e-3)


def _under(demands: Demands, points: Floats, spacing: float) -> tuple[Floats, Floats, Floats]:
    reference = demands.reference
    targets, normals = sink(reference.tree, reference.boundary, points, TARGET_DEPTH * tolerances_at(demands, points))
    kept: Ints = thinned(targets, 0.8 * spacing)
    return targets[kept], points[kept], normals[kept]


def interior_step(spacing: float) -> float:
    return max(2 * spacing, 0.05)


def _interior(reference: Reference, spacing: float) -> Floats:
    step = interior_step(spacing)
    half_sides = reference.tree.boxes[0, 3:]
    axes = [(np.arange(count) - (count - 1) / 2) * step + 1e-4 for count in (2 * half_sides // step).astype(int)]
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
    return points[reference.winding(points) > 0.7]
