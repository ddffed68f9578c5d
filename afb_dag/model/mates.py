"""How two items go together. The one that moves is the plug, and the other the socket, whatever their shapes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from afb_dag.model.arrays import Floats, Mesh

KEPT_SHARE = 0.8
"""The share of the true clearance that the two colliders keep."""
SEAT_TOLERANCE_M = 3e-4
"""A plug this near to its seat is seated."""
TAPER_TOLERANCE_M = 2e-3
"""The same where it rests on steep walls, as a nested cup does. There an error sideways is ten times that in depth."""


@dataclass(frozen=True, eq=False)
class MatedSurface:
    """An item's visual surface in its own frame and reference pose, with the frame of each body."""

    item: str
    mesh: Mesh
    item_from_body: Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class MatePath:
    """A way out that is free on the visual surfaces. It runs along the Z axis of `socket_from_way`.

    From `slack_m` above the seat on, the plug can be moved sideways by `clearance_m` without touching. With a pitch,
    sideways is across the thread. After `travel_m` the two are apart. `stops` says whether the socket holds the plug
    at its seat, and `is_guided` whether anything is beside it; if not, the clearance is only a margin. In a taper
    the clearance keeps growing with the travel.
    """

    plug: MatedSurface
    socket: MatedSurface
    socket_from_plug: Floats
    socket_from_way: Floats
    pitch_m: float
    travel_m: float
    slack_m: float
    clearance_m: float
    stops: bool
    is_guided: bool
    is_taper: bool

    @property
    def seat_tolerance_m(self) -> float:
        return TAPER_TOLERANCE_M if self.is_taper else SEAT_TOLERANCE_M

    @property
    def way_from_socket(self) -> Floats:
        return np.asarray(np.linalg.inv(self.socket_from_way))

    @property
    def way_from_plug(self) -> Floats:
        return self.way_from_socket @ self.socket_from_plug
