"""Groups samples into the features that a person would name: this shelf, that bore."""

import numpy as np
from scipy.spatial import KDTree

from afb_dag.geometry.spatial.connectivity import components
from afb_dag.model.arrays import Floats, Ints

NEIGHBOURS = 12
LINK = 3.0
"""Samples of one feature lie no more than this many spacings from the next."""
LIKE_WIDTH = 1.5
"""A gap that opens into one that is this many times wider is a feature of its own."""


def linked(points: Floats, reaches: Floats | float, widths: Floats | None = None) -> Ints:
    """A label for each point. Two share one where each is within the other's reach, and their widths are alike."""
    if len(points) < 2:
        return np.zeros(len(points), dtype=np.int64)
    reaches = np.full(len(points), reaches)
    distances, near = KDTree(points).query(points, min(NEIGHBOURS, len(points)))
    joined = distances < np.minimum(reaches[:, None], reaches[near])
    if widths is not None:
        joined &= np.abs(np.log(widths[:, None] / widths[near])) < np.log(LIKE_WIDTH)
    return components(len(points), np.nonzero(joined)[0], near[joined])
