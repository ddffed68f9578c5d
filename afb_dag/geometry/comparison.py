"""The visual check of a repair: fixed views of a surface before and after it."""

import numpy as np

from afb_dag.geometry.raster import rasterise
from afb_dag.geometry.render import ORANGE, RED, Marks, Painted, fit_camera, png, render, side_by_side
from afb_dag.geometry.triangles import places
from afb_dag.model.arrays import Bools, Floats, Mesh
from afb_dag.model.solids import ViewChange

COMPARED_VIEWS = ("iso", "back", "below", "top")
_PICTURED_VIEWS = ("iso", "below")
_PIXELS = 128
_DEPTH_PIXELS = 2.0
"""Depths differ when they are this many pixels apart, which is 1.75% of the subject's width."""


def compare_views(before: Mesh, after: Mesh) -> tuple[ViewChange, ...]:
    """Compare depth pixel by pixel. Surface is lost where the view now ends farther away, and added where nearer."""
    both = np.vstack([before.vertices, after.vertices])
    changes = []
    for view in COMPARED_VIEWS:
        camera = fit_camera(both, view)
        old, new = (
            rasterise(camera.project(mesh.vertices, _PIXELS), mesh.faces, _PIXELS)[1] for mesh in (before, after)
        )
        lost, added = new > old + _DEPTH_PIXELS, old > new + _DEPTH_PIXELS
        percent = 100 / max(1, int(np.isfinite(np.minimum(old, new)).sum()))
        shares = (float(lost.sum() * percent), float(added.sum() * percent))
        points = (
            places(camera.unproject(_pixels(mask, depth), _PIXELS)) for mask, depth in ((lost, old), (added, new))
        )
        changes.append(ViewChange(view, *shares, *points))
    return tuple(changes)


def repair_picture(before: Mesh, after: Mesh | None, defects: Floats, changes: Floats) -> bytes:
    """A row for the source with its defects in red, and a row for any solid with its changes in orange."""
    cameras = [fit_camera(before.vertices, view) for view in _PICTURED_VIEWS]
    rows = [("source", before, Marks(defects, RED, 2.5))]
    if after is not None:
        rows.append(("solid", after, Marks(changes, ORANGE, 2.5)))
    images = [render([Painted(mesh)], camera, [marks], size=224) for _, mesh, marks in rows for camera in cameras]
    labels = [f"{name}, {view}" for name, _, _ in rows for view in _PICTURED_VIEWS]
    return png(side_by_side(images, labels, columns=len(cameras)))


def _pixels(mask: Bools, depth: Floats) -> Floats:
    rows, columns = np.nonzero(mask)
    return np.column_stack([columns + 0.5, rows + 0.5, depth[mask]])
