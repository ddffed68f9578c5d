"""A work cell: the item, and a gripper on an ideal arm."""

import mujoco
import numpy as np

from afb_dag.geometry.frames import frame, quaternion_from_rotation
from afb_dag.geometry.spatial.stable_poses import StablePose
from afb_dag.model.arrays import Floats
from afb_dag.simulation.arm import ARM, Arm, add_arm
from afb_dag.simulation.engine import GRAVITY, combined_friction
from afb_dag.simulation.grasping.calibration import passive_spec
from afb_dag.simulation.grasping.fitting import Candidate
from afb_dag.simulation.grasping.hands import CUP, Hand
from afb_dag.simulation.rig import MujocoRig, floor_rig
from afb_dag.simulation.rigid.floor import settle
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.specs import FLOOR
from afb_dag.simulation.swept_volumes import triangles_near

_PREFIX = f"{ARM}/"
MOST_WEIGHTS = 50
"""The squeeze on a light item is held to this many times its weight, beyond which soft contacts let fingers in."""
PAD_RADIUS_M = 0.004
"""A pad's contact resists twisting as a patch with this lever would."""
_STROKE_S = 0.4
"""The fingers close from their widest in this time, as a fast electric gripper's do."""
_RUN_IN_M = 0.04
_RUN_IN_S = 0.2
"""Only the end of the approach is simulated, since the whole of it was swept."""
_SQUEEZE_S = 0.15
_LET_GO_S = 0.1
"""The time for the grip to build up, and to fade."""
_LIP_GAP_M = 0.0003
"""A cup stops just short of the collider, and its suction draws the item in."""
_PAD_IMPEDANCE = (0.99, 0.995)
"""Far harder than MuJoCo's default, under which a squeeze of many weights sinks into the item."""
_GEAR_SOLREF = (0.004, 1.0)
_GEAR_IMPEDANCE = (0.99, 0.999)
"""The fingers are geared together as stiffly as the default timestep allows."""


class WorkCell:
    """With a `pose` the locked item rests on a floor. Without one its base is held, and its joints move."""

    def __init__(self, specimen: Specimen, hand: Hand, pose: StablePose | None) -> None:
        self.hand = hand
        self.pose = pose
        lifting = pose is not None
        mass = specimen.inertial.mass_kg
        self._force = min(hand.force_n, MOST_WEIGHTS * mass * GRAVITY) if lifting else hand.force_n
        spec = specimen.spec(locked=lifting, free=lifting, floor=pose is not None)
        self._rest = None
        if pose is not None:
            # The sweep keeps the gripper off the floor, and an arm that yields to nothing must not be pressed into it.
            spec.geom(FLOOR).conaffinity = 0
            alone = floor_rig(specimen)
            settle(alone, pose)
            self._rest = alone.pose()
        arm_mass = self._force / 2
        mount = add_arm(spec, arm_mass).add_frame(
            pos=hand.grasp_from_model[:3, 3], quat=quaternion_from_rotation(hand.grasp_from_model[:3, :3])
        )
        spec.attach(self._hand_spec(specimen, spec), frame=mount, prefix=_PREFIX)
        self.rig = MujocoRig(specimen, spec)
        self.arm = Arm(self.rig, ARM, arm_mass, 3 * GRAVITY * arm_mass)
        model = self.rig.model
        self._joints = [j for j in range(model.njnt) if model.joint(j).name.startswith(_PREFIX)]
        self._driven = [model.joint(_PREFIX + name).dofadr[0] for name in hand.driven]
        self._closing_s = 0.0

    def take(self, candidate: Candidate) -> None:
        """Start afresh, move in along the last of the approach, and close."""
        rig = self.rig
        hand = self.hand
        rig.reset(self._rest)
        grasp = candidate.item_from_grasp
        if hand.is_suction:
            grasp = grasp @ frame(position=(0, 0, self._first_touch(grasp) - _LIP_GAP_M))
        world_from_grasp = grasp if self._rest is None else self._rest @ grasp
        run_in = min(_RUN_IN_M, hand.gripper.approach_distance_mm / 1e3) * world_from_grasp[:3, 2]
        self.arm.place(frame(position=-run_in) @ world_from_grasp)
        rig.data.qpos[rig.model.jnt_qposadr[self._joints]] = hand.posture(candidate.opening_m).qpos
        self.arm.move(run_in, _RUN_IN_S)
        self._closing_s = _STROKE_S * (candidate.opening_m - candidate.width_m) / (hand.widest_m or 1.0)
        self._squeeze(1.0)
        self.arm.wait(self._closing_s + _SQUEEZE_S)

    def release(self) -> None:
        self._squeeze(-1.0)
        self.arm.wait(self._closing_s)
        self._squeeze(0.0)
        self.arm.wait(_LET_GO_S)

    def _squeeze(self, share: float) -> None:
        if self.hand.is_suction:
            self.rig.data.actuator(_PREFIX + CUP).ctrl = max(share, 0.0)
        else:
            self.rig.data.qfrc_applied[self._driven] = share * self._efforts()

    def _efforts(self) -> Floats:
        """By virtual work: each finger presses with the force over half of the stroke."""
        stroke = self.hand.widest_m - self.hand.postures[0].opening_m
        return np.asarray(
            self._force * stroke / len(self.hand.driven) / np.subtract(self.hand.closed, self.hand.opened)
        )

    def _first_touch(self, item_from_grasp: Floats) -> float:
        """Where a cup's lip meets the collider, which may stand proud of the visual surface."""
        # This loads numba, which most items' scenarios can do without.
        from afb_dag.geometry.spatial.clipping import clip_to_box

        side = self.hand.gripper.cup_diameter_mm / 2e3
        high = np.array([side, side, self.hand.gripper.cup_length_mm / 1e3])
        pieces = clip_to_box(triangles_near(self.rig.collider, item_from_grasp, -high, high), -high, high)
        return float(pieces[..., 2].min()) if len(pieces) else 0.0

    def _hand_spec(self, specimen: Specimen, scene: mujoco.MjSpec) -> mujoco.MjSpec:
        hand = self.hand
        runtime = specimen.runtime
        # The solver does not see damping, and chatters unless it takes several steps to slow a finger.
        spec = passive_spec(hand.model, self._force / 12)
        spec.option = scene.option
        friction = combined_friction(runtime, float(specimen.frictions.min()), hand.gripper.pad_friction)
        for body in spec.bodies[1:]:
            body.gravcomp = 1.0
        for geom in spec.geoms:
            geom.contype = 1
            geom.conaffinity = 0
            geom.priority = 2
            geom.condim = 4
            geom.friction[:2] = friction, friction * PAD_RADIUS_M
            geom.solref = (runtime.contact_time_constant_s, 1.0)
            geom.solimp[:2] = _PAD_IMPEDANCE
            geom.gap = hand.gripper.cup_compliance_mm / 1e3 if hand.is_suction else 0.0
        if hand.is_suction:
            cup = spec.add_actuator(name=CUP, target=CUP, trntype=mujoco.mjtTrn.mjTRN_BODY, ctrlrange=[0, 1])
            cup.set_to_adhesion(gain=self._force)
            return spec
        travels = np.subtract(hand.closed, hand.opened)
        for index, (name, effort) in enumerate(zip(hand.driven, self._efforts(), strict=True)):
            spec.joint(name).damping[0] = effort * _STROKE_S / travels[index]
            if index:
                ratio = travels[index] / travels[0]
                gearing = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=hand.driven[0])
                gearing.data[:5] = hand.opened[index] - ratio * hand.opened[0], ratio, 0, 0, 0
                gearing.solref = _GEAR_SOLREF
                gearing.solimp[:2] = _GEAR_IMPEDANCE
        return spec
