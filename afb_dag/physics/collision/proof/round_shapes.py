"""A bound on the excess of a ball or a capsule, which branch and bound would take thousands of cells to find."""

import math

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.collision.proof.reference import Reference

STATIONS = 256
"""Along the axis. They leave a bound that is loose by an eighth of their spacing squared, over the radius."""


def round_excess(reference: Reference, shape: Convex) -> float:
    """In the local frame. It is infinite for other shapes, and for a surface that is open.

    A thinner shape on the same axis that meets no surface is all material if its middle is. No point of the shape lies
    farther from that one than their radii differ.
    """
    if isinstance(shape, Hull) or shape.kind not in ("sphere", "capsule") or reference.is_open:
        return math.inf
    size = reference.scaling.size
    half = shape.size_m[1] if shape.kind == "capsule" else 0.0
    stations = np.outer(np.linspace(-half, half, STATIONS if half else 1), [0.0, 0.0, 1.0])
    axis = reference.scaling.local(transform_points(shape.body_from_shape, stations))
    squared = reference.nearest(axis)[0].min() ** 2 - (half / size / (STATIONS - 1)) ** 2
    if squared <= 0 or reference.winding(axis[:1])[0] < 1:
        return math.inf
    return max(shape.size_m[0] / size - math.sqrt(squared), 0.0)
