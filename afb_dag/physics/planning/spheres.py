"""A given number of spheres that enclose the surfaces of an item's bodies, and stand out from them as little as may be.

A sphere stands out by no more than its radius less the depth of its centre. So one allowance for that fixes the radius
at every candidate centre, and a greedy cover says how many spheres it takes. The least allowance that fits is sought.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import extent, sample_surface
from afb_dag.geometry.spatial.polytope import pack
from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.model.errors import InputError
from afb_dag.model.shapes import Primitive
from afb_dag.physics.articulation.rest_overlap import one_per_cell, split_triangles
from afb_dag.physics.articulation.swept_surface import evenly_spaced, spaced_indices
from afb_dag.physics.collision.proof.excess import StopRule
from afb_dag.physics.collision.proof.missing import farthest
from afb_dag.physics.collision.proof.reference import Scaling, build_reference, welded
from afb_dag.physics.collision.proof.shapes import enclosed

_SAMPLES = 1500
_GRID_POINTS = 6000
_CANDIDATES = 400
"""Points of the surface, of a grid in the body's box, and about how many centres of each kind those supply."""
_HALVINGS = 10
"""They find the allowance to a thousandth of the largest body's size."""
_ROUNDS = 6
"""So often is each sphere moved to the centre that best serves the points that it has."""
_PIECES = 40
"""Each triangle goes whole to one sphere, so none is left longer than the body's size over this."""
_SEGMENTS = 32
_INSCRIBED = 0.99
"""The proof takes a sphere as a polytope of so many segments, which holds this share of its radius."""
_RESOLUTION = 1e-4
"""The proof of cover stops at this share of the body's size, and the radii then grow by its bound."""
_BATCH = 20_000
"""Triangles whose distances to all spheres are held at once."""


class _Candidates:
    """One body's possible centres. `standouts` says, by centre and sample, what it costs the one to reach the other."""

    def __init__(self, surface: Mesh) -> None:
        self.surface = surface
        self.size_m = float(extent(surface.vertices).max())
        reference = build_reference(welded(surface))
        grid = _grid(surface.vertices)
        local = reference.scaling.local(grid)
        depths = reference.nearest(local)[0] * reference.scaling.size * np.sign(reference.winding(local) - 0.5)
        inside = np.flatnonzero(depths > 0)
        deepest = inside[np.argsort(-depths[inside], kind="stable")[:_CANDIDATES]]
        kept = np.union1d(deepest, inside[spaced_indices(grid[inside], 2 * _CANDIDATES)])
        corners = one_per_cell(surface.vertices, self.size_m / _PIECES)
        points = evenly_spaced(np.vstack([corners, sample_surface(surface, _SAMPLES)[0]]), _SAMPLES)
        # A thin or hollow body needs centres outside its material, and a wire needs them on its surface.
        kept = np.union1d(kept, spaced_indices(grid, _CANDIDATES // 2))
        on_surface = evenly_spaced(points, _CANDIDATES)
        self.centres = np.vstack([grid[kept], on_surface])
        self.depths = np.concatenate([depths[kept], np.zeros(len(on_surface))])
        self.standouts = (cdist(self.centres, points) - self.depths[:, None]).astype("f4")

    def cover(self, allowance_m: float, most: int) -> list[int] | None:
        """The centres that a greedy cover takes, or None where it needs over `most`."""
        reaches = self.standouts <= allowance_m
        gains = reaches.sum(axis=1)
        left = np.ones(reaches.shape[1], dtype=bool)
        chosen: list[int] = []
        while left.any():
            best = int(np.argmax(gains))
            if not gains[best] or len(chosen) == most:
                return None
            chosen.append(best)
            gains -= reaches[:, left & reaches[best]].sum(axis=1)
            left &= ~reaches[best]
        return chosen

    def standout_m(self, chosen: Sequence[int]) -> float:
        return float(self.standouts[chosen].min(axis=0).max())

    def improved(self, chosen: Sequence[int]) -> list[int]:
        for _ in range(_ROUNDS):
            owners = self.standouts[chosen].argmin(axis=0)
            chosen = [int(self.standouts[:, owners == owner].max(axis=1).argmin()) for owner in np.unique(owners)]
        return list(dict.fromkeys(chosen))

    def with_one_more(self, chosen: Sequence[int]) -> list[int]:
        worst = self.standouts[chosen].min(axis=0).argmax()
        return self.improved([*chosen, int(self.standouts[:, worst].argmin())])

    def spheres(self, chosen: Sequence[int]) -> tuple[Primitive, ...]:
        """Each holds the corners of its triangles, and so the triangles."""
        centres = self.centres[chosen]
        triangles = split_triangles(self.surface.vertices[self.surface.faces], self.size_m / _PIECES)[1]
        radii = np.zeros(len(chosen))
        for batch in np.array_split(triangles, 1 + len(triangles) // _BATCH):
            needed = cdist(batch.reshape(-1, 3), centres).reshape(len(batch), 3, -1).max(axis=1)
            owners: Ints = (needed - self.depths[chosen]).argmin(axis=1)
            np.maximum.at(radii, owners, needed[np.arange(len(batch)), owners])
        centres = centres[radii > 0]
        radii = radii[radii > 0] / _INSCRIBED
        return as_spheres(centres, radii + uncovered_m(self.surface, as_spheres(centres, radii))[1])


def enclosing_spheres(surfaces: Mapping[str, Mesh], count: int) -> dict[str, tuple[Primitive, ...]]:
    """At most `count` spheres in all, each in its body's frame."""
    if count < len(surfaces):
        message = f"{count} spheres cannot enclose {len(surfaces)} bodies, since each needs its own."
        raise InputError("too_few_spheres", message, f"Give `planning: {{spheres: {len(surfaces)}}}` or more.")
    bodies = {name: _Candidates(surface) for name, surface in surfaces.items()}
    chosen = {name: body.improved([0]) for name, body in bodies.items()}
    low = 0.0
    high = max(body.standout_m(chosen[name]) for name, body in bodies.items())
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        covers = {name: cover for name, body in bodies.items() if (cover := body.cover(middle, count))}
        if len(covers) == len(bodies) and sum(map(len, covers.values())) <= count:
            chosen = {name: bodies[name].improved(cover) for name, cover in covers.items()}
            high = middle
        else:
            low = middle
    for _ in range(count - sum(map(len, chosen.values()))):
        worst = max(bodies, key=lambda name: bodies[name].standout_m(chosen[name]))
        chosen[worst] = bodies[worst].with_one_more(chosen[worst])
    return {name: body.spheres(chosen[name]) for name, body in bodies.items()}


def uncovered_m(surface: Mesh, spheres: Sequence[Primitive]) -> tuple[float, float]:
    """How far the surface leaves the spheres, by the colliders' proof of cover: at least, and at most."""
    scaling = Scaling.of(surface.vertices)
    polytopes = pack([enclosed(sphere, scaling, _SEGMENTS) for sphere in spheres])
    outcome = farthest(polytopes, scaling.local(surface.vertices[surface.faces]), StopRule(_RESOLUTION, _RESOLUTION))
    return outcome.found * scaling.size, max(outcome.found, outcome.bound) * scaling.size


def as_spheres(centres: Floats, radii: Floats) -> tuple[Primitive, ...]:
    return tuple(
        Primitive("sphere", (float(radius),), frame(position=centre))
        for centre, radius in zip(centres, radii, strict=True)
    )


def _grid(points: Floats) -> Floats:
    """Cell centres in the points' box, with an odd number along each side so that its middle is one of them."""
    sides = extent(points)
    thick = np.maximum(sides, sides.max() / _PIECES)
    counts = (thick / np.cbrt(thick.prod() / _GRID_POINTS)).astype(np.int64) | 1
    return np.asarray(points.min(axis=0) + (np.indices(tuple(counts)).reshape(3, -1).T + 0.5) / counts * sides)
