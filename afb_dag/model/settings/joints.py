"""Settings for joints."""

from afb_dag.model.settings.base import Settings


class JointSettings(Settings):
    pass


class LatchSettings(Settings):
    pass


class JointLimits(Settings):
    pass
