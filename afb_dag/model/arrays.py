"""Array aliases, and the triangle mesh that every geometric routine takes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Mesh:
    """Any set of triangles: `vertices` is (n, 3) and `faces` is (m, 3), counter-clockwise from outside."""

    vertices: Floats
    faces: Ints
