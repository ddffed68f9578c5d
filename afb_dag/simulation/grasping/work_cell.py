"""A work cell: the item, and a gripper on an ideal arm."""

from afb_dag.geometry.frames import frame
from afb_dag.geometry.spatial.stable_poses import StablePose
from afb_dag.simulation.arm import ARM, Arm, add_arm
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.grasping.fitting import Candidate
from afb_dag.simulation.grasping.hands import CUP, Hand
from afb_dag.simulation.grasping.mounting import (
    HAND,
    at_first_touch,
    closing_time_s,
    driven_dofs,
    efforts,
    hand_coordinates,
    lifting_force_n,
    mount_hand,
)
from afb_dag.simulation.rig import MujocoRig, floor_rig
from afb_dag.simulation.rigid.floor import settle
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.specs import FLOOR

_RUN_IN_M = 0.04
_RUN_IN_S = 0.2
"""Only the end of the approach is simulated, since the whole of it was swept."""
_SQUEEZE_S = 0.15
_LET_GO_S = 0.1
"""The time for the grip to build up, and to fade."""


class WorkCell:
    """With a `pose` the locked item rests on a floor. Without one its base is held, and its joints move."""

    def __init__(self, specimen: Specimen, hand: Hand, pose: StablePose | None) -> None:
        self.hand = hand
        self.pose = pose
        lifting = pose is not None
        self._force = lifting_force_n(hand, specimen) if lifting else hand.force_n
        spec = specimen.spec(locked=lifting, free=lifting, floor=pose is not None)
        self._rest = None
        if pose is not None:
            # The sweep keeps the gripper off the floor, and an arm that yields to nothing must not be pressed into it.
            spec.geom(FLOOR).conaffinity = 0
            alone = floor_rig(specimen)
            settle(alone, pose)
            self._rest = alone.pose()
        arm_mass = self._force / 2
        mount_hand(hand, specimen, spec, add_arm(spec, arm_mass), self._force)
        self.rig = MujocoRig(specimen, spec)
        self.arm = Arm(self.rig, ARM, arm_mass, 3 * GRAVITY * arm_mass)
        model = self.rig.model
        self._coordinates = hand_coordinates(model)
        self._driven = driven_dofs(hand, model)
        self._closing_s = 0.0

    def take(self, candidate: Candidate) -> None:
        """Start afresh, move in along the last of the approach, and close."""
        rig = self.rig
        hand = self.hand
        rig.reset(self._rest)
        grasp = candidate.item_from_grasp
        if hand.is_suction:
            grasp = at_first_touch(hand, rig.collider, grasp)
        world_from_grasp = grasp if self._rest is None else self._rest @ grasp
        run_in = min(_RUN_IN_M, hand.gripper.approach_distance_mm / 1e3) * world_from_grasp[:3, 2]
        self.arm.place(frame(position=-run_in) @ world_from_grasp)
        rig.data.qpos[self._coordinates] = hand.posture(candidate.opening_m).qpos
        self.arm.move(run_in, _RUN_IN_S)
        self._closing_s = closing_time_s(hand, candidate.opening_m - candidate.width_m)
        self._squeeze(1.0)
        self.arm.wait(self._closing_s + _SQUEEZE_S)

    def release(self) -> None:
        self._squeeze(-1.0)
        self.arm.wait(self._closing_s)
        self._squeeze(0.0)
        self.arm.wait(_LET_GO_S)

    def _squeeze(self, share: float) -> None:
        if self.hand.is_suction:
            self.rig.data.actuator(HAND + CUP).ctrl = max(share, 0.0)
        else:
            self.rig.data.qfrc_applied[self._driven] = share * efforts(self.hand, self._force)
