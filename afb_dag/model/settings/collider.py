"""Settings for colliders."""

from afb_dag.model.settings.base import Settings


class ColliderSettings(Settings):
    pass


class ColliderLimits(Settings):
    pass
