"""What a scenario asks an engine to set up."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.geometry.convex import convex_mesh
from afb_dag.model.arrays import Floats
from afb_dag.model.claims import Claim
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import BodyMass, Inertial, MassRecord
from afb_dag.model.materials import Contact
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.shapes import Convex

ADDED = "rig/"
"""Starts the name of everything that a scenario adds. No name in a package has a slash."""
_PROP = "prop"
_NO_CLAIM = Claim("contact", _PROP, "", "", {}, "")


@dataclass(frozen=True, eq=False)
class Guide:
    """Holds the item at `world_from_item`, free only to slide along, or turn about, `axes` through the origin."""

    world_from_item: Floats
    kind: Literal["prismatic", "revolute"]
    axes: Floats

    @property
    def joints(self) -> list[str]:
        return [f"{ADDED}guide_{index}" for index in range(len(self.axes))]


@dataclass(frozen=True)
class Floor:
    """Solid ground, or a plate, with its top at `height_m`. It takes on the item's contact values."""

    thickness_m: float | None = None
    height_m: float = 0.0
    half_side_m: float = 1.0
    """Of a plate."""
    like: tuple[Contact, ...] = ()
    """For an engine that averages, the values of what stands on it. By default, all of the item's."""


@dataclass(frozen=True, eq=False)
class Added:
    """Another item in the world, whose bodies and joints go by `named`. If it `yields`, the item's friction holds."""

    label: str
    item: ExportedItem
    world_from_item: Floats = field(default_factory=lambda: np.eye(4))
    yields: bool = False

    def named(self, name: str) -> str:
        """The world's name for one of its joints, or for a body by its exported name."""
        return f"{ADDED}{self.label}/{name}"

    @property
    def root(self) -> str:
        return self.named(next(iter(self.item.names.values())))


@dataclass(frozen=True, eq=False)
class Staging:
    """`bodies` are those of the item that take part, or None for all. A `held` base stays where the item has it."""

    bodies: Sequence[str] | None = None
    locked: bool = False
    base: Literal["free", "held"] | Guide = "free"
    floor: Floor | None = None
    added: Sequence[Added] = ()
    breakaway: bool = False
    """Whether the load at which a contact starts to slide is measured, for which an engine may need another solver."""


def prop(label: str, shape: Convex, inertial: Inertial, world_from_prop: Floats | None = None) -> Added:
    """A free body of one shape, such as a ball or a peg."""
    body = Body(_PROP, (Part(_PROP, convex_mesh(shape, segments=8)),))
    masses = MassRecord({_PROP: BodyMass(inertial, _NO_CLAIM)})
    shapes = {_PROP: ((shape, Contact(1.0, 1.0, 0.0, _NO_CLAIM)),)}
    item = ExportedItem(_PROP, Scene((body,)), Mechanism(), shapes, masses)
    return Added(label, item, np.eye(4) if world_from_prop is None else world_from_prop, yields=True)
