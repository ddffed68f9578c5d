"""What a collider must achieve, and the collider itself. Everything is in the body's frame."""

from dataclasses import dataclass

from afb_dag.model.arrays import Mesh
from afb_dag.model.collider_options import COACD_TIME_LIMIT_S, MAX_HULLS, ColliderMethod
from afb_dag.model.shapes import Convex
from afb_dag.model.solids import Solid


@dataclass(frozen=True, eq=False)
class Region:
    """A volume in which the error must be smaller. `origin` says how it was obtained."""

    name: str
    shape: Convex
    tolerance_m: float
    weight: float = 1.0
    origin: str = "declared"


@dataclass(frozen=True, eq=False)
class KeepClear:
    """A volume whose free space no hull may enter. `origin` says how it was obtained.

    One that is not `required` is a wish: it is given up where it would take too many hulls, and fails no check.
    """

    name: str
    shape: Convex
    origin: str = "declared"
    required: bool = True


@dataclass(frozen=True)
class FeatureWish:
    """Whether to `keep` supports, gaps, walls and round sides. Supports are level where `up` is.

    Features are given up, the narrowest first, where they would take the body past `most_hulls` or its `max_hulls`.
    They are not even `measured` on a body that nothing is meant to touch.
    """

    keep: bool = False
    up: tuple[float, ...] = (0.0, 0.0, 1.0)
    most_hulls: int | None = None
    measured: bool = True


NO_FEATURES = FeatureWish()


@dataclass(frozen=True, eq=False)
class ColliderRequest:
    """All that one body's collider depends on. The error is measured against `source`."""

    source: Mesh
    solid: Solid | None
    tolerance_m: float
    method: ColliderMethod = "auto"
    regions: tuple[Region, ...] = ()
    keep_clear: tuple[KeepClear, ...] = ()
    source_colliders: tuple[Convex, ...] = ()
    max_hulls: int = MAX_HULLS
    time_limit_s: float = COACD_TIME_LIMIT_S
    features: FeatureWish = NO_FEATURES

    def met_by(self, shapes: tuple[Convex, ...]) -> "Collider":
        return Collider(shapes, self.method, self.tolerance_m, self.regions, self.keep_clear, self.features)


@dataclass(frozen=True, eq=False)
class Collider:
    """Convex shapes, with the demands that they were made for.

    `keeps_every_feature` is true where the search was asked to keep features, and had to give up none.
    """

    shapes: tuple[Convex, ...]
    method: ColliderMethod
    tolerance_m: float
    regions: tuple[Region, ...] = ()
    keep_clear: tuple[KeepClear, ...] = ()
    features: FeatureWish = NO_FEATURES
    keeps_every_feature: bool = False


@dataclass(frozen=True, eq=False)
class TaskRegions:
    """What an item's declared grasps and tasks demand of one body's collider."""

    regions: tuple[Region, ...] = ()
    keep_clear: tuple[KeepClear, ...] = ()
