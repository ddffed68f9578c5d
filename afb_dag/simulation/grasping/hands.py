"""A gripper as the grasp tests use it. In the grasp's frame it approaches along Z and closes along Y."""

from dataclasses import dataclass

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.exports import MjcfModel
from afb_dag.model.settings.grasps import Gripper
from afb_dag.simulation.swept_volumes import Blocks

TIP_M = 0.01
"""How far the fingertips reach beyond the grasp's origin."""
OPENING_ERROR_M = 1e-4
"""How well calibration knows the gap between the fingers."""
CUP = "cup"


@dataclass(frozen=True, eq=False)
class Posture:
    """The gripper at one opening: every joint's coordinate, and blocks that enclose it with its wrist."""

    opening_m: float
    qpos: Floats
    blocks: Blocks


@dataclass(frozen=True, eq=False)
class Hand:
    """`postures` go from closed to open. Each of the `driven` joints travels from `opened` to `closed`.

    `finger_m` is a finger's width, its thickness at the tip, and its free length.
    """

    gripper: Gripper
    model: MjcfModel
    grasp_from_model: Floats
    postures: tuple[Posture, ...]
    finger_m: tuple[float, float, float] = (0.0, 0.0, 0.0)
    driven: tuple[str, ...] = ()
    opened: tuple[float, ...] = ()
    closed: tuple[float, ...] = ()

    @property
    def is_suction(self) -> bool:
        return self.gripper.kind == "suction"

    @property
    def margin_m(self) -> float:
        return self.gripper.margin_mm / 1e3

    @property
    def widest_m(self) -> float:
        return self.postures[-1].opening_m

    @property
    def force_n(self) -> float:
        if self.is_suction:
            return float(self.gripper.vacuum_kpa * 1e3 * np.pi * (self.gripper.cup_diameter_mm / 2e3) ** 2)
        return self.gripper.force_n

    def posture(self, opening_m: float) -> Posture:
        """Interpolated between those that were measured."""
        place = float(np.interp(opening_m, [s.opening_m for s in self.postures], range(len(self.postures))))
        below = self.postures[int(place)]
        above = self.postures[int(np.ceil(place))]
        share = place % 1

        def mix(first: Floats, second: Floats) -> Floats:
            return first + share * (second - first)

        low = mix(below.blocks.low, above.blocks.low)
        high = mix(below.blocks.high, above.blocks.high)
        return Posture(opening_m, mix(below.qpos, above.qpos), Blocks(low, high, below.blocks.round))

    def path(self, opening_m: float) -> Blocks:
        """The volume that the whole gripper sweeps on its approach, without the margin."""
        return self.posture(opening_m).blocks.swept(self.gripper.approach_distance_mm / 1e3)


def parallel_model(gripper: Gripper) -> MjcfModel:
    """Two box fingers that slide on a box palm."""
    width, thickness, length = (
        side / 2e3 for side in (gripper.finger_width_mm, gripper.finger_thickness_mm, gripper.finger_length_mm)
    )
    across, along, deep = (side / 2e3 for side in gripper.palm_mm)
    travel = gripper.opening_mm / 2e3
    fingers = "".join(
        f'<body name="{name}"><joint name="{name}" type="slide" axis="0 {sign} 0" range="0 {travel}"/>'
        f'<geom type="box" size="{width} {thickness} {length}" pos="0 {sign * thickness} {length}"/></body>'
        for name, sign in (("left", -1), ("right", 1))
    )
    return _model(
        f'<body name="palm"><geom type="box" size="{across} {along} {deep}" pos="0 0 {-deep}"/>{fingers}</body>'
    )


def suction_hand(gripper: Gripper) -> Hand:
    """A cylinder whose lip is at the origin. The lip is meant to touch, so the sweep leaves it out."""
    radius = gripper.cup_diameter_mm / 2e3
    length = gripper.cup_length_mm / 1e3
    wrist = gripper.wrist_diameter_mm / 2e3
    lip = (gripper.cup_compliance_mm + 2 * gripper.margin_mm) / 1e3
    low = np.array([[-radius, -radius, -length], [-wrist, -wrist, -length - gripper.wrist_length_mm / 1e3]])
    high = np.array([[radius, radius, -min(lip, length / 2)], [wrist, wrist, -length]])
    cup = f'<geom type="cylinder" size="{radius} {length / 2}" pos="0 0 {-length / 2}"/>'
    posture = Posture(0.0, np.empty(0), Blocks(low, high, np.array([True, True])))
    return Hand(gripper, _model(f'<body name="{CUP}">{cup}</body>'), np.eye(4), (posture,))


def _model(body: str) -> MjcfModel:
    return MjcfModel(f"<mujoco><worldbody>{body}</worldbody></mujoco>", {})
