"""Grasps that were tried with a gripper."""

from dataclasses import dataclass

from afb_dag.model.arrays import Floats
from afb_dag.model.claims import Claim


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
