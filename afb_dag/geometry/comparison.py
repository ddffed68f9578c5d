"""The visual check of a repair: fixed views of a surface before and after it."""

import numpy as np

from afb_dag.geometry.render.drawing import ORANGE, RED, Marks, Painted, fit_camera, png, render, side_by_side
from afb_dag.geometry.render.raster import rasterise
from afb_dag.geometry.triangles import places
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.solids import ViewChange

COMPARED_VIEWS = ("iso", "back", "below", "top")
_PICTURED_VIEWS = ("iso", "below")
_PIXELS = 128
_DEPTH_PIXELS = 2.0
"""Depths differ when they are this many pixels apart, which is 1.75% of the subject's width."""
_MARK_RADIUS_PX = 2.5


def compare_views(before: Mesh, after: Mesh) -> tuple[ViewChange, ...]:
    """Compare depth pixel by pixel. Surface is lost where the view now ends farther away, and added where nearer.

    Percentages are of the fullest view, so that a sheet seen edge-on does not make much of a few pixels.
    """
    both = np.vstack([before.vertices, after.vertices])
    cameras = {view: fit_camera(both, view) for view in COMPARED_VIEWS}
    depths = {
        view: [rasterise(camera.project(mesh.vertices, _PIXELS), mesh.faces, _PIXELS)[1] for mesh in (before, after)]
        for view, camera in cameras.items()
    }
    fullest = max(1, *(int(np.isfinite(np.minimum(*pair)).sum()) for pair in depths.values()))
    changes = []
    for view, (old, new) in depths.items():
        lost, added = (cameras[view].unproject(_only_in(*pair), _PIXELS) for pair in ((old, new), (new, old)))
        shares = (100 * len(lost) / fullest, 100 * len(added) / fullest)
        changes.append(ViewChange(view, *shares, places(lost), places(added)))
    return tuple(changes)


def repair_picture(before: Mesh, after: Mesh | None, defects: Floats, changes: Floats) -> bytes:
    """A row for the source with its defects in red, and a row for any solid with its changes in orange."""
    cameras = [fit_camera(before.vertices, view) for view in _PICTURED_VIEWS]
    rows = [("source", before, Marks(defects, RED, _MARK_RADIUS_PX))]
    if after is not None:
        rows.append(("solid", after, Marks(changes, ORANGE, _MARK_RADIUS_PX)))
    images = [render([Painted(mesh)], camera, [marks], size=224) for _, mesh, marks in rows for camera in cameras]
    labels = [f"{name}, {view}" for name, _, _ in rows for view in _PICTURED_VIEWS]
    return png(side_by_side(images, labels, columns=len(cameras)))


def _only_in(depth: Floats, other: Floats) -> Floats:
    """The column, row and depth of surface that is nearer than any in the other picture, up to a pixel away."""
    padded = np.pad(other, 1, constant_values=np.inf)
    nearest = np.min([padded[i : i + _PIXELS, j : j + _PIXELS] for i in range(3) for j in range(3)], axis=0)
    rows, columns = np.nonzero(depth + _DEPTH_PIXELS < nearest)
    return np.column_stack([columns + 0.5, rows + 0.5, depth[rows, columns]])
