"""Convex shapes, as colliders and as regions."""

from dataclasses import dataclass
from typing import Literal

from afb_dag.model.arrays import Floats

PrimitiveKind = Literal["box", "sphere", "cylinder", "capsule"]


@dataclass(frozen=True, eq=False)
class Primitive:
    """`size_m` follows MuJoCo: three half sides; a radius; or a radius and the half length along the shape's Z."""

    kind: PrimitiveKind
    size_m: tuple[float, ...]
    body_from_shape: Floats


@dataclass(frozen=True, eq=False)
class Hull:
    """The convex hull of `vertices`, (n, 3) in the body's frame."""

    vertices: Floats


Convex = Primitive | Hull
