"""Grasps that were tried with a gripper."""

from dataclasses import dataclass

from afb_dag.model.arrays import Floats
from afb_dag.model.claims import Claim


@dataclass(frozen=True, eq=False)
class Grasp:
    """The frame's origin is between the fingertips; the gripper approaches along its Z and closes along its Y."""

    name: str
    body: str
    body_from_grasp: Floats
    width_m: float
    gripper: str
    confidence: float
    passed: bool
    claim: Claim | None = None
