"""A body's solid, and how it was obtained from the visual surface."""

from dataclasses import dataclass

from afb_dag.model.arrays import Mesh
from afb_dag.model.claims import Claim


@dataclass(frozen=True, eq=False)
class Solid:
    """A closed, outward, non-overlapping boundary in the body's frame. Only `afb_dag.geometry` makes one."""

    mesh: Mesh


@dataclass(frozen=True, eq=False)
class RepairedMesh:
    """One body's geometry, free of everything that is not geometry.

    `source` is the unrepaired visual surface in a canonical order, and `geometry_checksum` is its checksum.
    `solid` is None where the profile asks for none or a needed repair was refused. `claims` are the repairs that
    chose a shape.
    """

    source: Mesh
    geometry_checksum: str
    solid: Solid | None
    claims: tuple[Claim, ...] = ()
