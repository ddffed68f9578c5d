"""What a collider must achieve, in the local frame, and the proofs that it does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from afb_dag.geometry.spatial.polytope import Polytope, pack, shifted
from afb_dag.model.arrays import Floats
from afb_dag.model.colliders import KeepClear, Region
from afb_dag.model.shapes import Convex, Primitive
from afb_dag.physics.collision.features.demands import Demands
from afb_dag.physics.collision.proof.excess import StopRule
from afb_dag.physics.collision.proof.missing import farthest
from afb_dag.physics.collision.proof.reference import EVERYWHERE, Reference
from afb_dag.physics.collision.proof.shapes import enclosed, enclosing

PROVEN = 0.98
"""The share of a tolerance that is proven. The rest is room for float32 files and for the measurement's own gap."""
FAULT = 0.96
"""An error above this share is treated as a fault. The gap up to `PROVEN` is what makes a proof end."""
INSIDE = 0.52
"""The winding number that counts as inside. Tools that approximate it are off by less than the margin over 1/2."""
FAULTS_APART = 0.008
"""However fine the tolerance, the faults of one proof are spread this far, so that they show all of a flaw."""
TOUCH_M = 5e-5
"""Half of what the simulations take for a touch."""
ZONE_MARGIN = 1e-7
"""Keeps rounding from taking a face that lies on a volume's own side for one outside it."""


def touch_allowance_m(tolerance_m: float) -> float:
    """How far a hull may stand proud of the surface where a keep-clear volume overlaps the body."""
    return min(TOUCH_M, tolerance_m / 20)


@dataclass(frozen=True, eq=False)
class Zone:
    """A volume in which no free space deeper than `tolerance` may be taken. A keep-clear one asks for no cover."""

    planes: Floats
    tolerance: float
    surface: Floats | None

    @property
    def stop_rule(self) -> StopRule:
        return StopRule(PROVEN * self.tolerance, 0.0, FAULT * self.tolerance, max(self.tolerance / 2, FAULTS_APART))

    def touches(self, corners: Floats, margin: float = 0.0) -> bool:
        """False only where a plane of the zone has all corners more than the margin outside it."""
        return not ((corners @ self.planes[:, :3].T).min(axis=0) > self.planes[:, 3] + margin).any()


@dataclass(frozen=True, eq=False)
class Requirements:
    """The first of the `zones` is all space, with the body's own tolerance. `demands` are sampled, not proven."""

    reference: Reference
    zones: tuple[Zone, ...]
    demands: Demands = field(default_factory=Demands)

    @classmethod
    def of(
        cls,
        reference: Reference,
        tolerance_m: float,
        regions: Sequence[Region] = (),
        keep_clear: Sequence[KeepClear] = (),
    ) -> "Requirements":
        size = reference.scaling.size
        zones = [Zone(EVERYWHERE, tolerance_m / size, reference.tree.triangles)]
        for region in regions:
            planes = volume_planes(region.shape, reference)
            zones.append(Zone(planes, min(region.tolerance_m, tolerance_m) / size, reference.within(planes)))
        allowance = touch_allowance_m(tolerance_m) / size
        zones += [Zone(volume_planes(volume.shape, reference), allowance, None) for volume in keep_clear]
        return cls(reference, tuple(zones))

    @property
    def tolerance(self) -> float:
        return self.zones[0].tolerance

    @cached_property
    def binding(self) -> tuple[Zone, ...]:
        """The zones, without those that only give a weight."""
        return (self.zones[0], *(zone for zone in self.zones if zone.tolerance < self.tolerance))

    def tolerance_near(self, corners: Floats) -> float:
        """The tightest tolerance for cover that applies around these points."""
        if len(self.binding) == 1:
            return self.tolerance
        return min(zone.tolerance for zone in self.binding if zone.surface is not None and zone.touches(corners))

    def shortfalls_at(self, points: Floats) -> Floats:
        """How far hulls may stop short of each point, whatever zone it is in."""
        return np.full(len(points), self.tolerance)

    def intrusions(self, planes: Floats, corners: Floats) -> list[tuple[Zone, Floats]]:
        """Points of a polytope that lie too deep in free space, by zone. None proves that there are none."""
        found = []
        for zone in self.binding:
            if zone.touches(corners):
                faults = self.reference.deepest(np.vstack([planes, zone.planes]), zone.stop_rule, INSIDE).faults
                found += [(zone, faults)] if len(faults) else []
        return found

    def allows(self, hull: Polytope, planes: Floats | None = None) -> bool:
        """Whether a hull enters no ball, and is proven. With `planes`, only what lies inside those is proven."""
        planes = hull.planes if planes is None else planes
        return not len(self.demands.entered(hull)) and not self.intrusions(planes, hull.corners)

    def gaps(self, polytopes: Sequence[Polytope], near: Floats = EVERYWHERE) -> list[tuple[Zone, Floats]]:
        """Surface points that lie too far from the polytopes, by zone. None proves that there are none.

        With the planes `near`, only the surface inside them is looked at.
        """
        found = []
        packed = pack(polytopes)
        for zone in self.binding:
            if zone.surface is not None:
                surface = self.reference.within(np.vstack([near, zone.planes])) if len(near) else zone.surface
                faults = farthest(packed, surface, zone.stop_rule).faults
                found += [(zone, faults)] if len(faults) else []
        return found


def volume_planes(shape: Convex, reference: Reference) -> Floats:
    """Planes around a volume. Coarse ones serve for a ball, since each costs time in every proof."""
    segments = 24 if isinstance(shape, Primitive) and shape.kind != "cylinder" else 48
    return shifted(enclosing(shape, reference.scaling, enclosed(shape, reference.scaling, segments)), ZONE_MARGIN)
