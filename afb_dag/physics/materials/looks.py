"""The materials that an item's faces need. USD and MaterialX are both written from this one list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from afb_dag.model.arrays import Ints
from afb_dag.model.look import Surface
from afb_dag.model.names import unique_identifiers
from afb_dag.model.scene import Part, Scene

DEFAULT = Surface("default")


@dataclass(frozen=True, eq=False)
class Target:
    """The faces of one part that share a look. `faces` is None where that is all of them."""

    body: str
    part: str
    faces: Ints | None


@dataclass(frozen=True, eq=False)
class Look:
    """A surface as some faces can show it: with maps only if they have UVs, and else with their vertex colours."""

    surface: Surface
    vertex_colours: bool
    vertex_opacity: bool
    targets: tuple[Target, ...]


def surface_indices(scene: Scene, with_uvs: bool) -> set[int]:
    """The surfaces in use on the parts that have UVs, or on those that have none."""
    parts = (part for body in scene.bodies for part in body.parts if (part.uvs is not None) == with_uvs)
    return {index for part in parts for index, _ in _patches(part) if index >= 0}


def plan_looks(scene: Scene, surfaces: Sequence[Surface]) -> list[Look]:
    """Every face gets exactly one look. A surface that is shown in two ways gives two, and the second is numbered."""
    groups: dict[tuple[int, bool, bool, bool], list[Target]] = {}
    for body in scene.bodies:
        for part in body.parts:
            translucent = part.colours is not None and bool(part.colours[..., 3].min() < 1)
            for index, faces in _patches(part):
                maps = surfaces[index].maps if index >= 0 and part.uvs is not None else {}
                painted = part.colours is not None and "base_colour" not in maps
                key = (index, bool(maps), painted, painted and translucent and "opacity" not in maps)
                groups.setdefault(key, []).append(Target(body.name, part.name, faces))
    chosen = [surfaces[index] if index >= 0 else DEFAULT for index, *_ in groups]
    names = unique_identifiers(surface.name for surface in chosen)
    return [
        Look(replace(surface if mapped else surface.without_maps(), name=name), colours, opacity, tuple(targets))
        for surface, name, ((_, mapped, colours, opacity), targets) in zip(chosen, names, groups.items(), strict=True)
    ]


def _patches(part: Part) -> Iterator[tuple[int, Ints | None]]:
    if part.face_surfaces is None:
        yield -1, None
        return
    indices = (np.flatnonzero(np.bincount(part.face_surfaces + 1)) - 1).tolist()
    for index in indices:
        yield index, np.flatnonzero(part.face_surfaces == index) if len(indices) > 1 else None
