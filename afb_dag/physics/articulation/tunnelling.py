"""Thin parts that pass right through each other, which no depth reveals because neither is thick enough to have one.

Overlap is excused as sloppy modelling where a small shift would cure it. Two wires that cross, or two plates that
meet face to face, are apart just before they touch and just after, and no shift across the motion lets them pass.
"""

import numpy as np

from afb_dag.geometry.convex import BOX_NORMALS
from afb_dag.geometry.frames import frame, rotation_with_z, unit
from afb_dag.geometry.spatial.clipping import triangles_within
from afb_dag.geometry.spatial.penetration import crossings
from afb_dag.geometry.spatial.tree import TriangleTree, triangle_tree
from afb_dag.model.arrays import Floats
from afb_dag.physics.articulation.swept_surface import THIN, spaced_indices

RUN_UP = 2 * THIN
"""In allowed overlaps, how far before and after a contact two thin parts are sure to be apart."""
NEIGHBOURHOOD = 2 * RUN_UP
"""The half side of the cube in which a contact is judged. Parts that rub still touch in it after the run-up."""
MOST_CONTACTS = 12
"""So many contacts of a step are judged. They are spaced out, so that parts which rub hide none elsewhere."""
_HEADINGS = np.pi / 4 * np.array([0, 4, 2, 6, 1, 5, 3, 7])


def find_tunnelling(
    still: TriangleTree, moving: TriangleTree, path: Floats, step: int, allowed_m: float, touch_m: float
) -> tuple[float, Floats, float] | None:
    """The first time, from 0 to 1, at which the trees pass through each other in a step of `path`.

    With it come the place, in the still frame, and how far the rest of the path carries that point of the moving
    part. The trees hold only the thin triangles.
    """
    rows = crossings(still, moving, path[step], path[step + 1], -touch_m, every=True)
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    places = (rows[:, 2:5] + rows[:, 5:]) / 2
    for contact in np.sort(spaced_indices(places, MOST_CONTACTS)):
        time = float(rows[contact, 1])
        place = places[contact]
        pose = path[step] + time * (path[step + 1] - path[step])
        carried = np.linalg.solve(pose, [*place, 1.0])
        track = path[:, :3] @ carried
        distances = np.linalg.norm(track - place, axis=1)
        behind = float(distances[: step + 1].max())
        ahead = float(distances[step + 1 :].max())
        motion = track[step + 1] - track[step]
        if min(behind, ahead) <= allowed_m or not motion.any():
            continue
        near_still = _around(still, place, NEIGHBOURHOOD * allowed_m)
        near_moving = _around(moving, carried[:3], NEIGHBOURHOOD * allowed_m)
        run = np.minimum([behind, ahead], RUN_UP * allowed_m)
        if _passes_through(near_still, near_moving, pose, motion, run, allowed_m, touch_m):
            return time, place, ahead
    return None


def _around(tree: TriangleTree, centre: Floats, half_side: float) -> TriangleTree:
    """The part of a surface in a cube around a place."""
    return triangle_tree(triangles_within(tree, np.column_stack([BOX_NORMALS, BOX_NORMALS @ centre + half_side])))


def _passes_through(
    still: TriangleTree,
    moving: TriangleTree,
    pose: Floats,
    motion: Floats,
    run: Floats,
    allowed_m: float,
    touch_m: float,
) -> bool:
    """`run` holds the distances along `motion`, behind the contact and ahead of it, at which to look."""

    def meet(start: Floats, end: Floats) -> bool:
        return len(crossings(still, moving, frame(position=start) @ pose, frame(position=end) @ pose, -touch_m)) > 0

    forward = unit(motion)
    before = -run[0] * forward
    after = run[1] * forward
    if meet(before, before) or meet(after, after):
        return False
    x, y, _ = rotation_with_z(motion).T
    shifts = allowed_m * (np.outer(np.cos(_HEADINGS), x) + np.outer(np.sin(_HEADINGS), y))
    return meet(before, after) and all(meet(before + shift, after + shift) for shift in shifts)
