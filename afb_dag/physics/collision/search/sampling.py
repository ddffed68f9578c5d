"""The finite problem that stands in for the real one: targets to hold, and witnesses to keep out."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.meshes import triangle_areas
from afb_dag.geometry.spatial.polytope import plane_heights, shifted
from afb_dag.model.arrays import Floats
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.proof.requirements import Requirements, Zone
from afb_dag.physics.collision.search.targets import IN_MATERIAL, inset_targets, scattered, thinned, thinned_by_size
from afb_dag.physics.collision.search.witnesses import witness_lattice, witnesses_at

WITNESS_LEVEL = 0.92
"""The share of a tolerance at which witnesses stand. Hulls bulge a little between them."""
TARGET_DEPTH = 0.7
"""The share of a tolerance by which targets lie under the surface. The rest is for having few corners."""
FITTED_TARGET_DEPTH = 0.25
"""The same for hulls that are then fitted, since the fit cannot bring back an edge that a cell has lost."""
MOST_SAMPLES = 30_000
"""Per body, and a quarter of it per region. Where this makes samples sparse, the proofs supply the missing ones."""
WIDEST_SPACING = 0.05
"""Under a coarse tolerance, samples this share of the size apart still show the body's shape."""
DENSELY_SAMPLED = 0.02
SPARSEST = 1.8
"""Under a finer tolerance than the first, a hull spans more of them, so samples lie up to so many tolerances apart."""
FINEST_SPACING = 1e-3
"""Finer samples of a small region cost more than the proofs that supply the missing ones."""
OVERSAMPLING = 0.6
"""Points are scattered at this share of the spacing, so that thinning leaves no cell of its grid empty."""
TARGET_SPACING = 0.8
"""Targets from the two sides of a thin wall merge within this share of the spacing."""
ZONE_GROWTH = 0.1
"""The share of the tolerance by which witnesses stand outside their zone."""
FINEST_INTERIOR = 0.05
"""Inner targets only keep cells from being hollow, so 20 along the body are enough."""
OFF_CENTRE = 1e-4
"""Keeps the inner grid off the planes of symmetry, where faces often lie."""


@dataclass(frozen=True, eq=False)
class Samples:
    """The first `targets` lie under the points `surface`, with these outward `normals`. The rest lie inside."""

    targets: Floats
    surface: Floats
    normals: Floats
    witnesses: Floats
    spacing: float


def sample(requirements: Requirements, outline: Floats, solid: Reference | None, depth: float) -> Samples:
    """`outline` holds planes around the body. What a `solid` leaves empty is kept out too, as in a one-sheet cup."""
    reference = requirements.reference
    sparser = float(np.clip(np.sqrt(DENSELY_SAMPLED / requirements.tolerance), 1.0, SPARSEST))
    spacing = _spacing(requirements.zones[0], MOST_SAMPLES, sparser)
    by_zone = []
    witnesses = []
    for zone in requirements.binding:
        is_region = zone.surface is not None and len(zone.planes)
        step = min(spacing, _spacing(zone, MOST_SAMPLES // 4)) if is_region else spacing
        witnesses.append(
            witness_lattice(reference.tree, reference.boundary, *_forbidden(requirements, zone), outline, step)
        )
        if zone.surface is not None and len(zone.surface):
            by_zone.append(_targets_under(requirements, zone.surface, step, depth))
    targets, points, normals = map(np.vstack, zip(*by_zone, strict=True))
    inner = _interior(reference, spacing)
    if solid is not None:
        witnesses.append(
            witness_lattice(
                solid.tree, solid.boundary, *_forbidden(requirements, requirements.zones[0]), outline, spacing
            )
        )
        inner = inner[solid.winding(inner) > 0.5]
    balls = requirements.demands.balls
    witnesses.append(balls[thinned_by_size(balls[:, :3], np.maximum(balls[:, 3], spacing / 2))])
    return Samples(np.vstack([targets, inner]), points, normals, np.vstack(witnesses), spacing)


def witnesses_for(requirements: Requirements, zone: Zone, faults: Floats) -> Floats:
    reference = requirements.reference
    return np.asarray(witnesses_at(reference.tree, reference.boundary, *_forbidden(requirements, zone), faults))


def tolerances_at(requirements: Requirements, points: Floats) -> Floats:
    """The tolerance for cover at each point."""
    tolerances = requirements.shortfalls_at(points)
    for zone in requirements.binding[1:]:
        if zone.surface is not None:
            inside = plane_heights(zone.planes, points) <= zone.tolerance
            tolerances[inside] = np.minimum(tolerances[inside], zone.tolerance)
    return tolerances


def _forbidden(requirements: Requirements, zone: Zone) -> tuple[Floats, float]:
    """A zone a little larger and stricter than the proven one, so that keeping its witnesses out is real progress."""
    tightest = min(one.tolerance for one in requirements.binding if one.surface is not None)
    return shifted(zone.planes, ZONE_GROWTH * max(tightest, zone.tolerance)), WITNESS_LEVEL * zone.tolerance


def _spacing(zone: Zone, most: int, sparser: float = 1.0) -> float:
    assert zone.surface is not None
    area = triangle_areas(zone.surface).sum()
    return max(min(sparser * zone.tolerance, WIDEST_SPACING), float(np.sqrt(area / most)), FINEST_SPACING)


def _targets_under(
    requirements: Requirements, surface: Floats, spacing: float, depth: float
) -> tuple[Floats, Floats, Floats]:
    reference = requirements.reference
    points, faces = scattered(surface, OVERSAMPLING * spacing)
    kept = thinned(points, spacing)
    points = points[kept]
    depths = depth * tolerances_at(requirements, points)
    targets, normals = inset_targets(reference.tree, reference.boundary, points, surface[faces[kept]], depths)
    kept = thinned(targets, TARGET_SPACING * spacing)
    return targets[kept], points[kept], normals[kept]


def interior_step(spacing: float) -> float:
    return max(2 * spacing, FINEST_INTERIOR)


def _interior(reference: Reference, spacing: float) -> Floats:
    step = interior_step(spacing)
    half_sides = reference.tree.boxes[0, 3:]
    axes = [(np.arange(count) - (count - 1) / 2) * step + OFF_CENTRE for count in (2 * half_sides // step).astype(int)]
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
    return points[reference.winding(points) > IN_MATERIAL]
