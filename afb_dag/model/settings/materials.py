"""Settings for materials."""

from afb_dag.model.settings.base import Settings


class ContactSettings(Settings):
    pass


class NonvisualSettings(Settings):
    pass


class PartSettings(Settings):
    pass


class MaterialDefinition(Settings):
    pass
