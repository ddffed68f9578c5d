"""Facts about an item that only its owner can give."""

import datetime
from typing import Annotated

from pydantic import StringConstraints

from afb_dag.model.settings.base import Settings
from afb_dag.model.settings.tasks import Direction


class About(Settings):
    """Published in the root layer's metadata and as labels in `sem.usda`."""

    author: str | None = None
    """Who made the item."""
    licence: str | None = None
    """The item's licence, such as `CC-BY-4.0`."""
    category: str | None = None
    """What it is, such as `mug`. It becomes the semantic label."""
    wikidata: Annotated[str, StringConstraints(pattern=r"^Q[0-9]+$")] | None = None
    """The category's Wikidata Q-code."""
    forward: Direction | None = None
    """Where its front faces, in the item's frame."""
    date: datetime.date | None = None
    """The date to publish, as YYYY-MM-DD. A package never holds the clock's."""
