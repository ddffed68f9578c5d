"""A body's solid, and how it was obtained from the visual surface."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from afb_dag.model.arrays import Mesh
from afb_dag.model.claims import Claim

FLAT_VOLUME = 1e-7
"""A closed surface is flat when its volume is at most this share of its area to the power 1.5."""
Point = tuple[float, float, float]
DefectKind = Literal[
    "non_manifold_edges",
    "non_manifold_vertices",
    "boundary_loops",
    "inconsistent_edges",
    "inverted_shells",
    "self_intersections",
    "degenerate_faces",
    "duplicate_faces",
    "interior_faces",
]
Proposal = Literal["fill_holes", "thicken_sheets", "rebuild", "remove_fragments"]
RepairKind = Literal["drop_faces", "weld", "orient", "separate", "turn_shells", "unite"] | Proposal


@dataclass(frozen=True)
class Defect:
    """How often one kind of defect occurs, and a bounded number of its places in the mesh's frame."""

    count: int
    points_m: tuple[Point, ...]


@dataclass(frozen=True)
class MeshReport:
    """What verification measured. `defects` holds only the kinds that occur.

    `volume_m3` and `genus` are None where they are undefined. `loose_points_m` lie on components other than the
    largest. A triangle's quality runs from 0 (no area) to 1 (equilateral).
    """

    faces: int
    vertices: int
    components: int
    boundary_edges: int
    euler_characteristic: int
    genus: int | None
    area_m2: float
    volume_m3: float | None
    min_quality: float
    median_quality: float
    worst_face_m: Point
    loose_points_m: tuple[Point, ...]
    defects: Mapping[DefectKind, Defect]

    def count(self, kind: DefectKind) -> int:
        return self.defects[kind].count if kind in self.defects else 0

    @property
    def bounds_solid(self) -> bool:
        return not self.defects and self.volume_m3 is not None and self.volume_m3 > FLAT_VOLUME * self.area_m2**1.5


@dataclass(frozen=True)
class Repair:
    """What one repair changed, and the defects that verification still found after it."""

    kind: RepairKind
    summary: str
    area_before_m2: float
    area_after_m2: float
    volume_before_m3: float | None
    volume_after_m3: float | None
    displacement_m: float
    checksum_before: str
    checksum_after: str
    points_m: tuple[Point, ...]
    remaining: Mapping[DefectKind, int]


@dataclass(frozen=True)
class ViewChange:
    """How a fixed view of the solid differs from that of its source, in percent of the subject's pixels."""

    view: str
    lost_percent: float
    added_percent: float
    lost_points_m: tuple[Point, ...]
    added_points_m: tuple[Point, ...]


@dataclass(frozen=True, eq=False)
class Solid:
    """A closed, outward, non-overlapping boundary in the body's frame. Only `afb_dag.geometry` makes one."""

    mesh: Mesh


@dataclass(frozen=True, eq=False)
class RepairedMesh:
    """One body's geometry, free of everything that is not geometry.

    `source` is the unrepaired visual surface in a canonical order, and `geometry_checksum` is its checksum.
    `solid` is None where the profile asks for none or a needed repair was `refused`. `claims` are the repairs that
    chose a shape. `before` measures the source and `after` the solid. A body is `spared` the repairs that a solid
    would take where nothing needs its volume.
    """

    source: Mesh
    geometry_checksum: str
    solid: Solid | None
    claims: tuple[Claim, ...] = ()
    repairs: tuple[Repair, ...] = ()
    refused: Proposal | None = None
    before: MeshReport | None = None
    after: MeshReport | None = None
    spared: bool = False
