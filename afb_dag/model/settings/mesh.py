"""Settings for mesh verification and repair."""

from afb_dag.model.settings.base import Settings


class RepairSettings(Settings):
    pass


class MeshLimits(Settings):
    pass
