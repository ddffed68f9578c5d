"""A gripper put into an item's MuJoCo model, with its pads, its gearing and its squeeze."""

import mujoco
import numpy as np

from afb_dag.geometry.frames import frame, quaternion_from_rotation
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.simulation.arm import ARM
from afb_dag.simulation.engine import GRAVITY, combined_friction
from afb_dag.simulation.grasping.calibration import passive_spec
from afb_dag.simulation.grasping.hands import CUP, Hand
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.swept_volumes import triangles_near

HAND = f"{ARM}/"
"""Starts the name of each of the gripper's parts."""
MOST_WEIGHTS = 50
"""The squeeze on a light item is held to this many times its weight, beyond which soft contacts let fingers in."""
PAD_RADIUS_M = 0.004
"""A pad's contact resists twisting as a patch with this lever would."""
_STROKE_S = 0.4
"""The fingers close from their widest in this time, as a fast electric gripper's do."""
_LIP_GAP_M = 0.0003
"""A cup stops just short of the collider, and its suction draws the item in."""
_PAD_IMPEDANCE = (0.99, 0.995)
"""Far harder than MuJoCo's default, under which a squeeze of many weights sinks into the item."""
_GEAR_SOLREF = (0.004, 1.0)
_GEAR_IMPEDANCE = (0.99, 0.999)
"""The fingers are geared together as stiffly as the default timestep allows."""


def mount_hand(hand: Hand, specimen: Specimen, scene: mujoco.MjSpec, bearer: mujoco.MjsBody, force_n: float) -> None:
    """The frame of `bearer` becomes the grasp's."""
    turn = quaternion_from_rotation(hand.grasp_from_model[:3, :3])
    mount = bearer.add_frame(pos=hand.grasp_from_model[:3, 3], quat=turn)
    scene.attach(_hand_spec(hand, specimen, scene, force_n), frame=mount, prefix=HAND)


def hand_coordinates(model: mujoco.MjModel) -> list[int]:
    """Where a posture goes in `qpos`."""
    return [model.jnt_qposadr[joint] for joint in range(model.njnt) if model.joint(joint).name.startswith(HAND)]


def driven_dofs(hand: Hand, model: mujoco.MjModel) -> list[int]:
    return [model.joint(HAND + name).dofadr[0] for name in hand.driven]


def lifting_force_n(hand: Hand, specimen: Specimen) -> float:
    return min(hand.force_n, MOST_WEIGHTS * specimen.inertial.mass_kg * GRAVITY)


def efforts(hand: Hand, force_n: float) -> Floats:
    """By virtual work: each finger presses with the force over half of the stroke."""
    stroke = hand.widest_m - hand.postures[0].opening_m
    return np.asarray(force_n * stroke / len(hand.driven) / np.subtract(hand.closed, hand.opened))


def closing_time_s(hand: Hand, distance_m: float) -> float:
    return _STROKE_S * distance_m / (hand.widest_m or 1.0)


def at_first_touch(hand: Hand, collider: Mesh, item_from_grasp: Floats) -> Floats:
    """A cup's grasp, moved to where its lip meets the collider, which may stand proud of the visual surface."""
    # This loads numba, which most items' scenarios can do without.
    from afb_dag.geometry.spatial.clipping import clip_to_box

    side = hand.gripper.cup_diameter_mm / 2e3
    high = np.array([side, side, hand.gripper.cup_length_mm / 1e3])
    pieces = clip_to_box(triangles_near(collider, item_from_grasp, -high, high), -high, high)
    touch = float(pieces[..., 2].min()) if len(pieces) else 0.0
    return item_from_grasp @ frame(position=(0, 0, touch - _LIP_GAP_M))


def _hand_spec(hand: Hand, specimen: Specimen, scene: mujoco.MjSpec, force_n: float) -> mujoco.MjSpec:
    runtime = specimen.runtime
    # The solver does not see damping, and chatters unless it takes several steps to slow a finger.
    spec = passive_spec(hand.model, force_n / 12)
    spec.option = scene.option
    friction = combined_friction(runtime, float(specimen.frictions.min()), hand.gripper.pad_friction)
    for body in spec.bodies[1:]:
        body.gravcomp = 1.0
    for geom in (geom for geom in spec.geoms if geom.contype):
        geom.conaffinity = 0
        geom.priority = 2
        geom.condim = 4
        geom.margin = 0.0
        geom.friction[:2] = friction, friction * PAD_RADIUS_M
        geom.solref = (runtime.contact_time_constant_s, 1.0)
        geom.solimp[:2] = _PAD_IMPEDANCE
        geom.gap = hand.gripper.cup_compliance_mm / 1e3 if hand.is_suction else 0.0
    if hand.is_suction:
        cup = spec.add_actuator(name=CUP, target=CUP, trntype=mujoco.mjtTrn.mjTRN_BODY, ctrlrange=[0, 1])
        cup.set_to_adhesion(gain=force_n)
        return spec
    travels = np.subtract(hand.closed, hand.opened)
    # MuJoCo gears the joints' travels from their references.
    opened = np.subtract(hand.opened, [spec.joint(name).ref for name in hand.driven])
    for index, (name, effort) in enumerate(zip(hand.driven, efforts(hand, force_n), strict=True)):
        spec.joint(name).damping[0] = effort * _STROKE_S / travels[index]
        if index:
            ratio = travels[index] / travels[0]
            gearing = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=hand.driven[0])
            gearing.data[:5] = opened[index] - ratio * opened[0], ratio, 0, 0, 0
            gearing.solref = _GEAR_SOLREF
            gearing.solimp[:2] = _GEAR_IMPEDANCE
    return spec
