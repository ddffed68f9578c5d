"""Settings for mass properties."""

from afb_dag.model.settings.base import Settings


class MassSettings(Settings):
    pass


class Configuration(Settings):
    pass


class MassLimits(Settings):
    pass
