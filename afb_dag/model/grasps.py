"""Grasps that were tried with a gripper."""

import re
from dataclasses import dataclass
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from afb_dag.model.arrays import Bools, Floats
from afb_dag.model.claims import Claim

GRASP_SETS = "grasps/"


@dataclass(frozen=True, eq=False)
class Grasp:
    """The frame's origin is between the fingertips; the gripper approaches along its Z and closes along its Y.

    `width_m` is that of what the fingers close on, and `opening_m` their gap on the approach. A grasp either moves
    a `joint`, or lifts the item from the resting pose in which `down` (in the item's frame) points at the floor.
    One that is `reachable` has a free path and a hold, whether or not it then passed in the item's own runtime.
    """

    name: str
    body: str
    body_from_grasp: Floats
    width_m: float
    gripper: str
    confidence: float
    passed: bool
    claim: Claim | None = None
    opening_m: float = 0.0
    joint: str | None = None
    down: Floats | None = None
    reachable: bool = False

    @property
    def in_reserve(self) -> bool:
        """A proposal that is not published, since it failed or was not needed.

        Its claim is optional and is signed with the others, so no approval is missing if another collider lets it pass.
        """
        return self.claim is not None and self.claim.optional


@dataclass(frozen=True, eq=False)
class GraspSet:
    """Each of the n grasps that were tried on the free item, in the item's frame, and its p stable poses."""

    item_from_grasp: Floats
    """(n, 4, 4), with the axes of a `Grasp`."""
    opening_m: Floats
    width_m: Floats
    passed: Bools
    failure: NDArray[np.str_]
    """Empty, `pushed_away`, `slipped`, `fragile` or `engine_failed`."""
    slip_m: Floats
    turn_deg: Floats
    confidence: Floats
    contacts_m: Floats
    contact_normals: Floats
    """Each (n, 2, 3), for the pads toward -Y and +Y. They are not a number where a pad does not press."""
    admitted: Bools
    """(n, p): whether the floor leaves the approach free in each stable pose."""
    world_from_item: Floats
    """(p, 4, 4): the stable poses on the floor z = 0, the likeliest first."""
    pose_probability: Floats


def grasp_set_path(gripper: str) -> str:
    """Within a package. A gripper's name may be any text, so what no file name can hold is escaped."""
    stem = re.sub(r"[^\w .+-]", lambda found: quote(found[0], safe=""), gripper)
    return f"{GRASP_SETS}{stem}.parquet"
