"""Settings for approval."""

from afb_dag.model.settings.base import Settings


class Reviewer(Settings):
    pass
