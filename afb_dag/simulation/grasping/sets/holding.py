"""The episode of a grasp set: close on the weightless item, then load it from six sides. Batches are stepped in C."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from mujoco import rollout
from scipy.spatial.transform import Rotation

from afb_dag.geometry.frames import pose_vector, transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.settings.tasks import ScenarioLimits
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.grasping.fitting import CLEARANCE_M, Candidate
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.grasping.mounting import (
    at_first_touch,
    closing_time_s,
    driven_dofs,
    efforts,
    hand_coordinates,
    lifting_force_n,
    mount_hand,
)
from afb_dag.simulation.rig import MujocoRig
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.trials import turn_deg

_LOAD_S = 0.04
"""For each load. A grip that is a fifth too weak then slips past the limit."""
LOAD_DIRECTIONS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 0, 0], [0, -1, 0], [0, 0, -1]], dtype=float)
"""In the grasp's frame. Opposite loads do not follow each other, so that neither undoes the other's slip at once."""
LIMIT_SHARE = 0.2
"""The loads are brief, so only this share of the limits on slip and turn is allowed under them."""
_SEATING_S = 0.1
"""After the fingers have crossed their clearance, for the item to settle between them."""
_CLOSED_STATES = 8
"""A stiff contact may lift for a single step, so the contacts are looked for in this many."""
_STEPS_AT_ONCE = 50_000
"""Bounds the memory of a batch's states and controls."""
_STATE = mujoco.mjtState.mjSTATE_FULLPHYSICS
_CONTROL = mujoco.mjtState.mjSTATE_CTRL | mujoco.mjtState.mjSTATE_QFRC_APPLIED | mujoco.mjtState.mjSTATE_XFRC_APPLIED
_QPOS = 1
"""Where the coordinates start in a state, after the time."""


@dataclass(frozen=True, eq=False)
class Hold:
    """`failure` is empty for a pass. `closed` are the engine's last states before the loads, the latest first."""

    failure: str
    slip_m: float
    turn_deg: float
    closed: Floats


def _judged(grasp_from_item: Floats, limits: ScenarioLimits) -> tuple[str, float, float]:
    """The failure, slip and turn, from the item's poses: at the start, once closed, and then under the loads."""
    start, closed = np.linalg.inv(grasp_from_item[:2])
    seating = grasp_from_item[1] @ start
    moves = grasp_from_item[1:] @ closed
    slip = float(np.linalg.norm(moves[:, :3, 3], axis=1).max())
    turn = float(turn_deg(moves).max())
    if 1e3 * np.linalg.norm(seating[:3, 3]) > limits.slip_mm or turn_deg(seating) > limits.turn_deg:
        return "pushed_away", slip, turn
    held = 1e3 * slip <= LIMIT_SHARE * limits.slip_mm and turn <= LIMIT_SHARE * limits.turn_deg
    return "" if held else "slipped", slip, turn


def _closing_s(hand: Hand) -> float:
    return _SEATING_S + (0.0 if hand.is_suction else closing_time_s(hand, 2 * max(CLEARANCE_M, 2 * hand.margin_m)))


class HoldingRig:
    """The gripper stands still, so the world's frame is the grasp's. Loads on the item stand for the arm's motion."""

    def __init__(self, specimen: Specimen, hand: Hand, load_g: float) -> None:
        self._hand = hand
        self._limits = specimen.limits
        self.force_n = lifting_force_n(hand, specimen)
        spec = specimen.spec()
        mount_hand(hand, specimen, spec, spec.worldbody, self.force_n)
        spec.option.gravity = np.zeros(3)
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
        self._rig = MujocoRig(specimen, spec)
        self.collider = self._rig.collider
        model = self._rig.model
        self._item_from_root = self._rig.world.poses()[self._rig.root]
        self._root = _QPOS + model.jnt_qposadr[model.body_jntadr[self._rig.root]] + np.arange(7)
        self._fingers = _QPOS + np.array(hand_coordinates(model), dtype=int)
        self._rest = np.empty(mujoco.mj_stateSize(model, _STATE))
        mujoco.mj_getState(model, self._rig.data, self._rest, _STATE)
        self._closed = self._rig.world.steps(_closing_s(hand))
        self._control = self._controls(load_g)
        self._workers = [mujoco.MjData(model) for _ in range(os.cpu_count() or 1)]

    def holds(self, candidates: Sequence[Candidate]) -> list[Hold]:
        """An episode for each. The result of one depends neither on the others nor on the number of cores."""
        size = max(len(self._workers), _STEPS_AT_ONCE // len(self._control))
        holds = []
        for first in range(0, len(candidates), size):
            starts = np.array([self._start(candidate) for candidate in candidates[first : first + size]])
            runs, _ = rollout.rollout(
                self._rig.model, self._workers, starts, self._control[None], control_spec=_CONTROL, chunk_size=1
            )
            holds += [self._hold(start, states) for start, states in zip(starts, runs, strict=True)]
        return holds

    def contacts(self, hold: Hold) -> Floats:
        """As (2, 2, 3): for the pads toward -Y and +Y, the centre of pressure and the item's outward normal there.

        Both are in the item's frame, and not a number where a pad does not press. A cup is both pads.
        """
        for state in hold.closed:
            pads = self._pads(state)
            if not np.isnan(pads).any():
                break
        return pads

    def _pads(self, state: Floats) -> Floats:
        model = self._rig.model
        data = self._rig.data
        mujoco.mj_resetData(model, data)
        mujoco.mj_setState(model, data, state, _STATE)
        mujoco.mj_setState(model, data, self._control[0], _CONTROL)
        mujoco.mj_forward(model, data)
        item_from_grasp = np.asarray(np.linalg.inv(self._rig.pose()), dtype=np.float64)
        is_item = model.body_rootid[model.geom_bodyid[data.contact.geom[:, 0]]] == self._rig.root
        normals = data.contact.frame[:, :3] * np.where(is_item, 1.0, -1.0)[:, None]
        forces = np.zeros((data.ncon, 6))
        for index, force in enumerate(forces):
            mujoco.mj_contactForce(model, data, index, force)
        pads = np.full((2, 2, 3), np.nan)
        for pad, sign in zip(pads, (-1, 1), strict=True):
            weights = forces[:, 0] * (self._hand.is_suction | (sign * normals[:, 1] > 0))
            if weights.sum() > 0:
                normal = weights @ normals
                pad[0] = transform_points(item_from_grasp, np.average(data.contact.pos, axis=0, weights=weights))
                pad[1] = item_from_grasp[:3, :3] @ normal / np.linalg.norm(normal)
        return pads

    def _controls(self, load_g: float) -> Floats:
        """A row for each step: the cup's control, the fingers' efforts, and the load on each body."""
        model = self._rig.model
        loads = np.repeat(load_g * GRAVITY * LOAD_DIRECTIONS, self._rig.world.steps(_LOAD_S), axis=0)
        accelerations = np.pad(loads, ((self._closed, 0), (0, 3)))
        masses = model.body_mass * (model.body_rootid == self._rig.root)
        wrenches = (accelerations[:, None] * masses[:, None]).reshape(len(accelerations), -1)
        squeeze = np.zeros(model.nv)
        if not self._hand.is_suction:
            squeeze[driven_dofs(self._hand, model)] = efforts(self._hand, self.force_n)
        return np.hstack([np.ones((len(wrenches), model.nu)), np.tile(squeeze, (len(wrenches), 1)), wrenches])

    def _start(self, candidate: Candidate) -> Floats:
        grasp = candidate.item_from_grasp
        if self._hand.is_suction:
            grasp = at_first_touch(self._hand, self.collider, grasp)
        state = self._rest.copy()
        state[self._root] = pose_vector(np.linalg.inv(grasp) @ self._item_from_root)
        state[self._fingers] = self._hand.posture(candidate.opening_m).qpos
        return state

    def _hold(self, start: Floats, states: Floats) -> Hold:
        # After a warning of the engine, a rollout repeats its last state, time and all.
        if not (np.diff(states[:, 0]) > 0).all():
            return Hold("engine_failed", np.nan, np.nan, start[None])
        roots = np.vstack([start, states[self._closed - 1 :]])[:, self._root]
        poses = np.tile(np.eye(4), (len(roots), 1, 1))
        poses[:, :3, :3] = Rotation.from_quat(roots[:, 3:], scalar_first=True).as_matrix()
        poses[:, :3, 3] = roots[:, :3]
        # The slip is that of the grasp's origin, whichever frame of the item the poses are of.
        return Hold(*_judged(poses, self._limits), states[: self._closed][::-1][:_CLOSED_STATES].copy())
