"""Lengths, vectors and points as they appear in messages."""

from collections.abc import Sequence
from typing import SupportsFloat

import numpy as np

from afb_dag.model.arrays import Floats


def millimetres(length_m: SupportsFloat) -> str:
    return f"{float(length_m) * 1e3:.2f} mm"


def vector_text(values: Floats | Sequence[float], decimals: int = 4) -> str:
    """A list that can be pasted into item.yaml."""
    rounded = np.round(values, decimals) + 0.0  # Adding zero drops the sign of -0.
    return "[" + ", ".join(f"{value:g}" for value in rounded) + "]"


def point_text(point_m: Floats | Sequence[float]) -> str:
    """A point, to a tenth of a millimetre."""
    return f"{vector_text(point_m)} m"
