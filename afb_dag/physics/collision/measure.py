"""Measures any collider against the source surface, in both directions."""

from collections.abc import Sequence
from dataclasses import dataclass

import manifold3d
import numpy as np

from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.spatial.polytope import Polytope, pack
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.colliders import Collider, KeepClear
from afb_dag.model.errors import CheckError
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.collision.averages import Averages, averages
from afb_dag.physics.collision.engine_limits import hull_fault
from afb_dag.physics.collision.proof.excess import ErrorBound, StopRule
from afb_dag.physics.collision.proof.missing import farthest
from afb_dag.physics.collision.proof.reference import Reference, Scaling, build_reference, welded
from afb_dag.physics.collision.proof.requirements import PROVEN, Requirements, Zone
from afb_dag.physics.collision.proof.round_shapes import round_excess
from afb_dag.physics.collision.proof.shapes import enclosed, enclosing, support

INSIDE = 0.503
"""The winding number that counts as inside. Whatever the search has proven is clear of it."""
RESOLVED = 0.2
"""Errors below this share of the tolerance are bounded, but not sought."""
NO_ERROR = 1e-9
"""An error below this share of the size is rounding, and has no place."""
GAP = 0.95 * (1 - PROVEN)
"""The share of the tolerance between an error and its bound. What the search has proven therefore passes."""


@dataclass(frozen=True)
class Extreme:
    """The largest error lies between `found_m`, which is seen at `at_m` in the body's frame, and `bound_m`."""

    found_m: float
    bound_m: float
    at_m: tuple[float, ...] | None


@dataclass(frozen=True)
class RegionError:
    name: str
    origin: str
    tolerance_m: float
    weight: float
    excess: Extreme
    missing: Extreme


@dataclass(frozen=True)
class Clearance:
    """`gap_m` parts the volume from the nearest shape. `intrusion` is the deepest of its free space that is taken."""

    name: str
    origin: str
    required: bool
    gap_m: float
    allowance_m: float
    intrusion: Extreme


@dataclass(frozen=True)
class Measurement:
    """`excess` is the deepest free space taken, and `missing` the farthest surface point left uncovered.

    `sink_m` is how far the collider's lowest point is above the surface's. `unusable` names hulls that engines refuse.
    `excess_is_proven` is false where the surface has so many open edges that its inside is estimated.
    """

    method: str
    shapes: int
    tolerance_m: float
    excess: Extreme
    missing: Extreme
    surface_to_collider: Averages
    collider_to_surface: Averages
    volume_m3: float
    sink_m: float
    regions: tuple[RegionError, ...]
    clearances: tuple[Clearance, ...]
    unusable: tuple[str, ...]
    excess_is_proven: bool = True


def measure_collider(source: Mesh, collider: Collider) -> Measurement:
    """The maxima are bounds, unless the result says otherwise, and the averages are sampled."""
    reference = build_reference(welded(source))
    scaling = reference.scaling
    count = len(collider.regions)
    everywhere, *zones = Requirements.of(reference, collider.tolerance_m, collider.regions, collider.keep_clear).zones
    union = joined(collider.shapes, scaling)
    outer = outer_surface(union, scaling)
    bounds = _ColliderPolytopes.of(reference, collider.shapes)
    weighted = [(zone.planes, region.weight) for zone, region in zip(zones, collider.regions, strict=False)]
    faults = [hull_fault(shape.vertices) if isinstance(shape, Hull) else None for shape in collider.shapes]
    lowest = -max(support(shape, np.array([[0.0, 0.0, -1.0]]))[0] for shape in collider.shapes)
    return Measurement(
        collider.method,
        len(collider.shapes),
        collider.tolerance_m,
        bounds.excess(everywhere),
        bounds.missing(everywhere),
        averages(reference, outer, weighted),
        averages(outer, reference, weighted),
        union.volume() * scaling.size**3,
        float(lowest - source.vertices[:, 2].min()),
        tuple(
            RegionError(one.name, one.origin, one.tolerance_m, one.weight, bounds.excess(zone), bounds.missing(zone))
            for zone, one in zip(zones, collider.regions, strict=False)
        ),
        tuple(bounds.clearance(*pair, union) for pair in zip(zones[count:], collider.keep_clear, strict=True)),
        tuple(f"hull {number} {fault}" for number, fault in enumerate(faults) if fault),
        reference.has_proven_inside,
    )


def largest_errors(source: Mesh, shapes: Sequence[Convex], tolerance_m: float) -> tuple[Extreme, Extreme]:
    """Only the excess and the missing. The tolerance sets how finely they are resolved."""
    reference = build_reference(welded(source))
    bounds = _ColliderPolytopes.of(reference, shapes)
    everywhere = Requirements.of(reference, tolerance_m).zones[0]
    return bounds.excess(everywhere), bounds.missing(everywhere)


def joined(shapes: Sequence[Convex], scaling: Scaling) -> manifold3d.Manifold:
    """The union of the shapes, in the local frame. Without it, buried faces would count as surface."""
    solids = [manifold3d.Manifold.hull_points(scaling.local(convex_points(shape))) for shape in shapes]
    union = manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add)
    if union.is_empty():
        raise CheckError("collider_unusable_hull", "The collider has no volume.", "Use the method auto.")
    return union


def outer_surface(union: manifold3d.Manifold, scaling: Scaling) -> Reference:
    mesh = union.to_mesh64()
    body = Mesh(scaling.body(mesh.vert_properties[:, :3]), np.array(mesh.tri_verts, dtype=np.int64))
    return build_reference(welded(body), scaling)


@dataclass(frozen=True, eq=False)
class _ColliderPolytopes:
    """A collider as polytopes inside its shapes, and as the planes of polytopes around them."""

    reference: Reference
    polytopes: Sequence[Polytope]
    outsides: Sequence[Floats]
    shapes: Sequence[Convex]

    @classmethod
    def of(cls, reference: Reference, shapes: Sequence[Convex]) -> "_ColliderPolytopes":
        """A shape without volume collides with nothing, and is left out."""
        scaling = reference.scaling
        solid = [(shape, polytope) for shape in shapes if len((polytope := enclosed(shape, scaling)).planes)]
        return cls(
            reference,
            [polytope for _, polytope in solid],
            [enclosing(shape, scaling, polytope) for shape, polytope in solid],
            [shape for shape, _ in solid],
        )

    def excess(self, zone: Zone) -> Extreme:
        rule = _stop_rule(zone)
        outcomes = []
        for shape, planes in zip(self.shapes, self.outsides, strict=True):
            if (bound := round_excess(self.reference, shape)) <= rule.floor:
                outcomes.append(ErrorBound(0.0, bound, (0.0, 0.0, 0.0), np.empty((0, 3)), 0.0))
                continue
            outcomes.append(self.reference.deepest(np.vstack([planes, zone.planes]), rule, INSIDE))
            rule = rule._replace(floor=max(rule.floor, outcomes[-1].found + rule.gap))
        return self._extreme(outcomes)

    def missing(self, zone: Zone) -> Extreme:
        assert zone.surface is not None, "a keep-clear volume has no surface to cover"
        return self._extreme([farthest(pack(self.polytopes), zone.surface, _stop_rule(zone))])

    def clearance(self, zone: Zone, volume: KeepClear, union: manifold3d.Manifold) -> Clearance:
        size = self.reference.scaling.size
        solid = joined([volume.shape], self.reference.scaling)
        gap = union.min_gap(solid, 2.0) * size
        return Clearance(volume.name, volume.origin, volume.required, gap, zone.tolerance * size, self.excess(zone))

    def _extreme(self, outcomes: Sequence[ErrorBound]) -> Extreme:
        scaling = self.reference.scaling
        worst = max(outcomes, key=lambda outcome: outcome.found)
        bound = max(worst.found, *(outcome.bound for outcome in outcomes))
        at = tuple(scaling.body(np.array(worst.at)).tolist()) if worst.found > NO_ERROR else None
        return Extreme(worst.found * scaling.size, bound * scaling.size, at)


def _stop_rule(zone: Zone) -> StopRule:
    return StopRule(RESOLVED * zone.tolerance, GAP * zone.tolerance)
