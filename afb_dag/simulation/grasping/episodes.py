"""What is done with a grasp: lift and shake, pick and place, or open a door or a drawer."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from afb_dag.geometry.frames import frame, rotation_with_z
from afb_dag.model.arrays import Floats
from afb_dag.model.grasps import Grasp
from afb_dag.model.joints import Joint
from afb_dag.model.measure import Measure
from afb_dag.physics.articulation.kinematics import joint_frames, joint_motion
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.grasping.fitting import Candidate
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.grasping.work_cell import WorkCell
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.swept_volumes import cylinder, is_free
from afb_dag.simulation.trials import Trial, point_track, turn_deg

LIFT_M = 0.1
CARRY_M = 0.2
"""Well outside the limits on slip and on a placement's error."""
SHAKE_HZ = 5.0
"""At 1 g, this moves the hand by 20 mm."""
_UP = np.array([0.0, 0.0, 1.0])
_LIFT_S = 0.4
_CARRY_S = 0.6
_LOWER_S = 0.5
_RETREAT_S = 0.4
"""Brisk moves, none of which reaches half of the acceleration of the shake."""
_PAUSE_S = 0.05
"""The arm's controller closes most of its error in five ticks."""
_SETTLE_S = 0.2
"""Long enough for an item that was let go to start to topple."""
_RELEASE_GAP_M = 0.001
"""The item is let go just above the floor, so that the arm does not press it in."""
_HANGING_SHARE = 0.75
"""How far under the lift the item's lowest point may hang, as a share of the lift."""
_PULL_M_S = 0.3
_SHORTEST_PULL_S = 0.6
"""The pace at which a person opens a door or a drawer."""
_MOST_TRAVEL = {"revolute": np.pi / 3, "prismatic": 0.25}
_TRAVEL_SHARE = 0.9
"""Of the way to the limit, so that the stop does not tear the handle from the grip."""
_LOST_M = 0.04
"""A body that has slipped this far beyond its limit has left the pads."""
_CAMERA_ASIDE = 0.7
_CAMERA_ABOVE = 0.6
_CAMERA_SKEW = 0.1
"""The camera stands to one side of the approach and above it. The skew keeps it off the vertical."""
_PALM_M = 0.05
_SIGHT_RADIUS_M = 0.005
"""The line of sight that must be free starts about where the palm is, and is as thick as a finger."""


def replay(scenario: str, specimen: Specimen, hand: Hand, grasps: Sequence[Grasp]) -> Trial:
    """Run an episode with each grasp in turn, the most confident first, until one succeeds."""
    poses = {body.name: body.item_from_body for body in specimen.physics.scene.bodies}
    joints = {joint.name: joint for joint in specimen.assembly.joints}
    for grasp in sorted(grasps, key=lambda grasp: -grasp.confidence):
        cell = WorkCell(specimen, hand, None if grasp.down is None else specimen.resting.nearest(grasp.down))
        candidate = Candidate(poses[grasp.body] @ grasp.body_from_grasp, grasp.width_m, grasp.opening_m)
        if grasp.joint is not None:
            trial = open_joint(cell, candidate, joints[grasp.joint])
        else:
            trial = (pick_and_place if scenario == "pick_and_place" else lift_and_shake)(cell, candidate)
        trial = replace(trial, note=f"With the grasp '{grasp.name}' and the gripper '{grasp.gripper}'.")
        if trial.passed:
            break
    return trial


def lift_and_shake(cell: WorkCell, candidate: Candidate) -> Trial:
    """Lift, then shake for two cycles along each axis with a peak of 1 g."""
    rig = cell.rig
    arm = cell.arm
    limits = cell.rig.specimen.limits
    cell.take(candidate)
    closed = len(rig.motion().times_s) - 1
    lost = _lost(cell, rig.specimen.assembly.name)
    arm.move(LIFT_M * _UP, _LIFT_S, lost)
    phases = np.linspace(0, 4 * np.pi, round(2 / SHAKE_HZ / arm.tick_s) + 1)[1:]
    wave = GRAVITY / (2 * np.pi * SHAKE_HZ) ** 2 * (1 - np.cos(phases))
    arm.shift(np.vstack([wave[:, None] * axis for axis in np.eye(3)]), lost)

    motion = rig.motion()
    frames = rig.world_from_item(motion)
    item_from_hand = np.linalg.inv(frames) @ motion.poses[:, arm.body]
    change = np.linalg.inv(item_from_hand[closed]) @ item_from_hand
    change[:closed] = np.eye(4)
    slip = 1e3 * np.linalg.norm(change[:, :3, 3], axis=1)
    turn = turn_deg(change)
    heights = point_track(frames, rig.specimen.inertial.centre_m)[:, 2]
    lowest = heights[-1] + (rig.specimen.resting.hull.vertices @ frames[-1, 2, :3]).min()
    measures = (
        Measure("slip_mm", slip.max(), 0.0, limits.slip_mm),
        Measure("turn_deg", turn.max(), 0.0, limits.turn_deg),
        # A long item can hang by one end, with the other on the floor, and hardly turn.
        Measure("floor_gap_mm", 1e3 * lowest, 1e3 * LIFT_M, 1e3 * _HANGING_SHARE * LIFT_M),
    )
    return Trial(measures, motion, {"lift_mm": 1e3 * (heights - heights[0]), "slip_mm": slip, "turn_deg": turn})


def pick_and_place(cell: WorkCell, candidate: Candidate) -> Trial:
    """Lift, carry sideways, put down, let go and back away. The item must stand as it did, one carry further on."""
    rig = cell.rig
    arm = cell.arm
    limits = cell.rig.specimen.limits
    carry = np.array([CARRY_M, 0.0, 0.0])
    cell.take(candidate)
    arm.move(LIFT_M * _UP, _LIFT_S)
    arm.move(carry, _CARRY_S)
    arm.move((_RELEASE_GAP_M - LIFT_M) * _UP, _LOWER_S)
    arm.wait(_PAUSE_S)
    cell.release()
    arm.move(-cell.hand.gripper.approach_distance_mm / 1e3 * arm.target[:3, 2], _RETREAT_S)
    arm.wait(_SETTLE_S)

    motion = rig.motion()
    frames = rig.world_from_item(motion)
    centres = point_track(frames, rig.specimen.inertial.centre_m)
    error = 1e3 * np.linalg.norm(centres - centres[0] - carry, axis=1)
    tilt = np.degrees(np.arccos(np.clip(frames[:, 2, :3] @ frames[0, 2, :3], -1, 1)))
    stands = cell.pose is not None and cell.pose.firm
    measures = (
        Measure("place_error_mm", error[-1], 0.0, limits.place_error_mm),
        Measure("tilt_deg", tilt[-1], 0.0, limits.turn_deg if stands else None),
    )
    columns = {"lift_mm": 1e3 * (centres[:, 2] - centres[0, 2]), "place_error_mm": error, "tilt_deg": tilt}
    return Trial(measures, motion, columns)


def planned_travel(joint: Joint) -> float:
    """Toward the farther limit: nine tenths of the way, but no more than 60 degrees or 250 mm."""
    most = _MOST_TRAVEL[joint.kind]
    return float(
        most if joint.limits is None else np.clip(_TRAVEL_SHARE * max(joint.limits[::-1], key=abs), -most, most)
    )


def open_joint(cell: WorkCell, candidate: Candidate, joint: Joint) -> Trial:
    """The hand moves as if fixed to the moving body, and only its grip makes the body follow."""
    rig = cell.rig
    arm = cell.arm
    specimen = cell.rig.specimen
    travel = planned_travel(joint)
    item_from_joint = joint_frames(specimen.physics.scene, joint)[0]
    cell.take(candidate)

    def poses(shares: Floats) -> Floats:
        return np.asarray(
            item_from_joint @ joint_motion(joint, shares * travel) @ np.linalg.inv(item_from_joint) @ arm.target
        )

    length = np.linalg.norm(np.diff(poses(np.linspace(0, 1, 9))[:, :3, 3], axis=0), axis=1).sum()
    arm.trace(poses(arm.shares(max(_SHORTEST_PULL_S, length / _PULL_M_S))), _lost(cell, joint.child))
    arm.wait(_PAUSE_S)
    motion = rig.motion()
    opened = rig.positions(motion, joint.name) / (travel or np.inf)
    measure = Measure("opened_share", min(opened[-1], 1.0), 1.0, 1 - specimen.limits.opened_share)
    return Trial(
        (measure,),
        motion,
        {"opened_share": opened},
        place=joint.name,
        camera_direction=_clear_view(specimen, candidate),
    )


def _clear_view(specimen: Specimen, candidate: Candidate) -> tuple[float, float, float]:
    """From behind the gripper, and from whichever side of it the item does not hide it."""
    back = -candidate.item_from_grasp[:3, 2]
    x, y, z = back
    views = [(x + side * y + _CAMERA_SKEW, y - side * x, z + _CAMERA_ABOVE) for side in (_CAMERA_ASIDE, -_CAMERA_ASIDE)]
    palm = candidate.item_from_grasp[:3, 3] + _PALM_M * back
    sight = cylinder(_SIGHT_RADIUS_M, 0.0, specimen.assembly.size_m)
    return max(
        views, key=lambda view: is_free(specimen.assembly.surface, frame(rotation_with_z(view), palm), sight, 0.0)
    )


def _lost(cell: WorkCell, body: str) -> Callable[[], bool]:
    """Tells when the body has clearly left the hand, so that the rest of the run can be saved."""
    data = cell.rig.data
    index = cell.rig.bodies[body]

    def held_point() -> Floats:
        return np.asarray((data.xpos[cell.arm.body] - data.xpos[index]) @ data.xmat[index].reshape(3, 3))

    start = held_point()
    far = _LOST_M + cell.rig.specimen.limits.slip_mm / 1e3
    return lambda: bool(np.abs(held_point() - start).max() > far)
