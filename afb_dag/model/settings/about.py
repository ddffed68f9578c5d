"""Facts about an item that only its owner can give."""

from afb_dag.model.settings.base import Settings


class About(Settings):
    pass
