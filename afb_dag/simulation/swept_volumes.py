"""Exact tests of boxes and cylinders, swept along their Z axis, against any set of triangles."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from afb_dag.geometry.frames import frame, transform_points
from afb_dag.model.arrays import Bools, Floats, Mesh
from afb_dag.model.shapes import Primitive
from afb_dag.model.wording import point_text

PathVerdict = Literal["free", "blocked", "collider_blocks", "collider_misses"]
_ROUND = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_ROUND_NORMALS = np.column_stack([np.cos(_ROUND), np.sin(_ROUND), 0 * _ROUND])
_TOUCH_M = 1e-4
"""Surfaces that overlap by less than this only touch."""


@dataclass(frozen=True, eq=False)
class Blocks:
    """Axis-aligned boxes from `low` to `high`, each (n, 3). A `round` one is the cylinder along Z inside its box."""

    low: Floats
    high: Floats
    round: Bools

    def grown(self, margin_m: float) -> "Blocks":
        return Blocks(self.low - margin_m, self.high + margin_m, self.round)

    def swept(self, distance_m: float) -> "Blocks":
        """All that they pass through when they arrive from `distance_m` back along Z."""
        return Blocks(self.low - [0.0, 0.0, distance_m], self.high, self.round)

    def lowest(self, world_from_blocks: Floats) -> float:
        up = world_from_blocks[2, :3]
        half = (self.high - self.low) / 2
        across = np.where(self.round, half[:, 0] * np.hypot(*up[:2]), half[:, :2] @ np.abs(up[:2]))
        return float(((self.low + half) @ up - across - half[:, 2] * abs(up[2])).min() + world_from_blocks[2, 3])

    def shapes(self, target_from_blocks: Floats) -> list[Primitive]:
        return [
            Primitive(
                "cylinder" if is_round else "box",
                tuple(half[[0, 2]].tolist() if is_round else half.tolist()),
                target_from_blocks @ frame(position=low + half),
            )
            for low, half, is_round in zip(self.low, (self.high - self.low) / 2, self.round, strict=True)
        ]


def cylinder(radius_m: float, back_m: float, front_m: float) -> Blocks:
    return Blocks(
        np.array([[-radius_m, -radius_m, back_m]]), np.array([[radius_m, radius_m, front_m]]), np.array([True])
    )


@dataclass(frozen=True, eq=False)
class PathCheck:
    """Whether a volume is free, and if not, a point in the item's frame where it is obstructed."""

    verdict: PathVerdict
    at_m: Floats | None = None

    @property
    def place(self) -> str:
        return "" if self.at_m is None else point_text(self.at_m)

    def text(self, mover: str) -> str:
        """What is wrong, as a sentence, or nothing."""
        return {
            "free": "",
            "blocked": f"The item is in the way of the {mover} near {self.place}.",
            "collider_blocks": f"The collider closes an opening near {self.place} that the {mover} passes on the "
            "visual surface.",
            "collider_misses": f"The {mover} strikes the visual surface near {self.place}, but passes the collider.",
        }[self.verdict]


def compare(visual: Mesh, collider: Mesh, item_from_blocks: Floats, blocks: Blocks, margin_m: float) -> PathCheck:
    """Test both representations. The collider may use up half of the margin before the two are said to disagree."""
    seen = obstruction(visual, item_from_blocks, blocks.grown(margin_m - _TOUCH_M))
    if seen is None:
        felt = obstruction(collider, item_from_blocks, blocks.grown(margin_m / 2 - 2 * _TOUCH_M))
        return PathCheck("free") if felt is None else PathCheck("collider_blocks", felt)
    struck = obstruction(visual, item_from_blocks, blocks.grown(-_TOUCH_M))
    if struck is not None and obstruction(collider, item_from_blocks, blocks.grown(margin_m)) is None:
        return PathCheck("collider_misses", struck)
    return PathCheck("blocked", seen)


def is_free(mesh: Mesh, item_from_blocks: Floats, blocks: Blocks, margin_m: float) -> bool:
    return obstruction(mesh, item_from_blocks, blocks.grown(margin_m - _TOUCH_M)) is None


def obstruction(mesh: Mesh, item_from_blocks: Floats, blocks: Blocks) -> Floats | None:
    """The middle of what the mesh has inside the first block that it enters."""
    # This loads numba, which most items' scenarios can do without.
    from afb_dag.geometry.spatial.clipping import clip_to_box, clip_triangles

    near = triangles_near(mesh, item_from_blocks, blocks.low.min(axis=0), blocks.high.max(axis=0))
    lows, highs = _bounds(near)
    for low, high, is_round in zip(blocks.low, blocks.high, blocks.round, strict=True):
        pieces = clip_to_box(near[((highs > low) & (lows < high)).all(axis=1)], low, high)
        if is_round:
            apothem = (high[0] - low[0]) / 2 * np.cos(_ROUND[1] / 2)
            offsets = _ROUND_NORMALS @ (low + high) / 2 + apothem
            pieces = clip_triangles(pieces, np.column_stack([_ROUND_NORMALS, offsets]))
        if len(pieces):
            return transform_points(item_from_blocks, (pieces.min(axis=(0, 1)) + pieces.max(axis=(0, 1))) / 2)
    return None


def triangles_near(mesh: Mesh, item_from_box: Floats, low: Floats, high: Floats) -> Floats:
    """The triangles that are not wholly beyond a side of the box, as (n, 3, 3) in the box's frame."""
    local = item_from_box[:3, :3].T @ (mesh.vertices - item_from_box[:3, 3]).T
    beyond = np.zeros(len(mesh.vertices), dtype=np.uint8)
    for axis in range(3):
        beyond |= (local[axis] <= low[axis]).view(np.uint8) << axis
        beyond |= (local[axis] >= high[axis]).view(np.uint8) << axis + 3
    first, second, third = beyond[mesh.faces.T]
    return np.asarray(local.T[mesh.faces[(first & second & third) == 0]])


def _bounds(triangles: Floats) -> tuple[Floats, Floats]:
    a, b, c = triangles.transpose(1, 0, 2)
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
