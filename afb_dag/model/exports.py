"""The saved MuJoCo model, as the simulated tests receive it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class MjcfModel:
    """The published XML and its mesh files, by their paths inside `mjcf/`. Textures are not among them.

    `body_names` and `joint_names` map the names in the records to those in the XML.
    """

    xml: str
    assets: Mapping[str, bytes]
    body_names: Mapping[str, str]
    joint_names: Mapping[str, str] = field(default_factory=dict)
