"""Decides, for each open shell, whether it is a solid with holes or a sheet that stands for a thin wall."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import area_vectors, face_areas
from afb_dag.geometry.repair.holes import Hole
from afb_dag.geometry.shells import Shells
from afb_dag.geometry.spatial.connectivity import components
from afb_dag.geometry.triangles import centres, longest_side, normalised, spread
from afb_dag.model.arrays import Bools, Floats, Mesh

# Each threshold is the area of an opening's cap over that of its shell.
_NECK = 0.04
_MOUTH = 0.12
_MOSTLY_OPEN = 0.6
_SMALL = 0.1
"""A shell under this share of the body's longest side is a detail, such as a screw's head, and no vessel."""
_THIN = 0.003
"""A shell that its caps would leave thinner than this share of its longest side encloses nothing."""
_ALL_CAP = 0.8
"""A sheet's cap is nearly as large as the sheet itself."""
_LEVEL = 0.01
"""A rim that is flat to this share of its width was cut, and not torn."""
_STRAIGHT_COSINE = 0.99999
"""A rim turns by more than a quarter of a degree at a corner."""
_BEYOND_RIM = 0.15
"""A handle or a spout may put this share of the wall beyond the mouth."""
_COVER_PROBES = 64
_PROBE_LIFT = 0.01
"""How far probes stand off an opening, as a share of its width."""
_STEEP = 0.5
"""An opening faces up or down when it is over 30 degrees from sideways."""
_OF_OUTLINE = 0.5
_VIEW_POINTS = 64
_VIEW_RAYS = 32
_VIEW_SHARE = 0.04
"""From inside, a mouth takes up at least this share of the view."""
_UNDER_LID = 0.7
"""The winding number is 1/2 in a free opening, and 1 under a lid."""


@dataclass(frozen=True, eq=False)
class Verdicts:
    """For each shell: whether it is a sheet, and whether that is because a cap would close a cavity."""

    sheets: Bools
    vessels: Bools


def judge_shells(shells: Shells, holes: list[Hole], up: Floats) -> Verdicts:
    """Shells that a ring joins share one verdict."""
    links = np.array([(hole.shells[0], shell) for hole in holes for shell in hole.shells], dtype=np.int64)
    group = components(shells.count, *links.reshape(-1, 2).T)
    areas = np.bincount(group, shells.areas)
    volumes = np.bincount(group, shells.volumes)
    sizes = np.zeros(len(areas))
    cap_areas = np.zeros(len(areas))
    np.maximum.at(sizes, group, shells.sizes)
    middles = (shells.bounds[0] + shells.bounds[1]) / 2
    shell_of_vertex = np.zeros(len(shells.mesh.vertices), dtype=np.int64)
    shell_of_vertex[shells.mesh.faces] = shells.labels[:, None]

    caps = [Mesh(shells.mesh.vertices, hole.cap) for hole in holes]
    owners = [group[hole.shells[0]] for hole in holes]
    for cap, owner in zip(caps, owners, strict=True):
        normals = area_vectors(cap)
        arms = centres(cap) - middles[shell_of_vertex[cap.faces]].mean(axis=1)
        cap_areas[owner] += np.linalg.norm(normals, axis=1).sum()
        volumes[owner] += np.einsum("nd,nd->", arms, normals) / 3
    thin = (cap_areas > _ALL_CAP * areas) & (2 * np.abs(volumes) < _THIN * sizes * (areas + cap_areas))

    small = sizes < _SMALL * longest_side(shells.mesh)
    vessels = np.zeros(len(areas), dtype=bool)
    everything = MeshQueries(shells.mesh)
    for hole, cap, owner in zip(holes, caps, owners, strict=True):
        share = face_areas(cap).sum() / areas[owner]
        if share < _NECK or thin[owner] or vessels[owner] or small[owner] or len(hole.cap) > len(hole.rim):
            continue
        outward = np.sign(volumes[owner]) * normalised(area_vectors(cap).sum(axis=0))
        rim = shells.mesh.vertices[hole.rim]
        wall = Mesh(shells.mesh.vertices, shells.mesh.faces[shells.members[hole.shells[0]]])
        if _is_mouth(rim, outward, share, float(outward @ up), _spans(cap, wall, outward)):
            vessels[owner] = _is_outermost(wall, rim, outward) and not _is_covered(cap, outward, everything)
    return Verdicts((thin | vessels)[group] | (shells.closed & shells.flat), vessels[group])


def _is_mouth(rim: Floats, outward: Floats, share: float, rise: float, spans: bool) -> bool:
    """Whether an opening was meant, going by its size, its outline and how far up it faces (`rise`, -1 to 1)."""
    level = np.ptp(rim @ outward) <= _LEVEL * np.ptp(rim, axis=0).max()
    if not level and share >= _MOSTLY_OPEN:
        return True
    sides = normalised(np.roll(rim, -1, axis=0) - rim)
    corners = (np.einsum("nd,nd->n", sides, np.roll(sides, 1, axis=0)) < _STRAIGHT_COSINE).sum()
    # A triangle is a missing face, and an opening underneath is a floor that nobody modelled.
    if corners <= 3 or rise <= -_STEEP:
        return False
    if corners == 4:
        return bool(level and spans)
    if rise > _STEEP:
        return bool(share >= (_NECK if level else _MOUTH))
    return bool(level and (spans or share >= _MOUTH))


def _spans(cap: Mesh, wall: Mesh, outward: Floats) -> bool:
    """Whether an opening is most of the shell's outline, as a bin's is, and not one polygon among many."""
    opening = face_areas(cap).sum()
    outline = (np.abs(area_vectors(wall) @ outward).sum() + opening) / 2
    return bool(opening >= _OF_OUTLINE * outline)


def opens_up_or_sideways(surface: Mesh, points: Floats, up: Floats) -> bool:
    """Whether the space at these points looks out through a large opening, whichever way the faces are wound."""
    origins = np.repeat(points[spread(len(points), _VIEW_POINTS)], _VIEW_RAYS, axis=0)
    directions = normalised(np.random.default_rng(0).normal(size=origins.shape))
    escaping = directions[np.isinf(MeshQueries(surface).first_hit(origins, directions)[0])]
    # Rays that leave through cracks go every way, and so cancel.
    outward = escaping.sum(axis=0)
    return bool(np.linalg.norm(outward) >= _VIEW_SHARE * len(origins) and normalised(outward) @ up > -_STEEP)


def _is_outermost(wall: Mesh, rim: Floats, outward: Floats) -> bool:
    """False for a hole down in a cavity, where a scanner could not see."""
    areas = face_areas(wall)
    return bool(areas[centres(wall) @ outward > (rim @ outward).max()].sum() < _BEYOND_RIM * areas.sum())


def _is_covered(cap: Mesh, outward: Floats, everything: MeshQueries) -> bool:
    """Whether other surface continues the enclosure."""
    chosen = spread(len(cap.faces), _COVER_PROBES)
    areas = face_areas(cap)[chosen]
    numbers = everything.winding_number(centres(cap, chosen) + _PROBE_LIFT * np.sqrt(areas.sum()) * outward)
    return bool(areas @ (np.abs(numbers) > _UNDER_LID) > areas.sum() / 2)
