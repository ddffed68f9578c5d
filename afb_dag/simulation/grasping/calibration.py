"""Measuring a parallel gripper by opening and closing its model, whether it is parametric or an item."""

from collections.abc import Mapping
from itertools import compress

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.formats.mjcf.write.joints import FIRM_SOLIMP, FIRM_SOLREF
from afb_dag.geometry.frames import frame, transform_points
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.model.arrays import Floats, Ints
from afb_dag.model.errors import InputError
from afb_dag.model.exports import MjcfModel
from afb_dag.model.results import Memo
from afb_dag.model.settings.grasps import Gripper
from afb_dag.model.settings.runtime import Runtime
from afb_dag.simulation.engine import body_meshes, compile_spec
from afb_dag.simulation.engines.in_mujoco import MujocoWorld
from afb_dag.simulation.grasping.fitting import grasp_rotation
from afb_dag.simulation.grasping.hands import TIP_M, Hand, Posture, parallel_model, suction_hand
from afb_dag.simulation.grasping.robot_hands import centred, finger_axes, without_arm
from afb_dag.simulation.parts import with_base_held, with_joints_locked
from afb_dag.simulation.swept_volumes import Blocks

_Z = np.array([0.0, 0.0, 1.0])
_LEVER_M = 0.06
"""A typical finger link, to give a hinge the armature that matches a slider's."""
_DAMPING_PER_S = 10
"""Damping over armature, so that a free link comes to rest in tenths of a second."""
_DRIVEN_ARMATURE = 1e4
"""A driven joint is made this many times heavier, so that its followers move and it does not."""
_MOVES = 20
_STEPS_PER_MOVE = 8
"""A stroke is made in small moves, with time for loops and mimic joints to follow each."""
_LINKAGE_POSTURES = 9
"""A linkage moves its fingers on arcs, which eight chords follow closely."""
_JAW_STATIONS = 65
"""Where a single jaw is tried, to find the part of its range in which it grips."""
_REOPENING_M = 1e-4
"""The gap may grow by this much while the fingers close, as the solver's error."""
_ASYMMETRY = 0.05
"""How far the middle between the fingers may wander, as a share of the opening."""
_OVERREACH_M = 1e-9
"""Keeps the faces at a link's two ends inside its slices."""


def find_hand(name: str, grippers: Mapping[str, Gripper], linked: Mapping[str, MjcfModel], memo: Memo) -> Hand:
    gripper = grippers.get(name, Gripper())
    if gripper.kind == "suction":
        return suction_hand(gripper)
    model = parallel_model(gripper) if gripper.item is None else linked.get(gripper.item)
    if model is None:
        raise _unusable(gripper, "an appearance mesh has no physics")
    return memo(calibrate, gripper, model)


def passive_spec(model: MjcfModel, finger_mass_kg: float) -> mujoco.MjSpec:
    """The bare linkage on a held base. Armature and firm constraints keep light links in their place under load."""
    spec = load_spec(with_base_held(model), Runtime())
    for element in [*spec.actuators, *spec.pairs]:
        spec.delete(element)
    for joint in spec.joints:
        joint.armature = finger_mass_kg * (_LEVER_M**2 if joint.type == mujoco.mjtJoint.mjJNT_HINGE else 1.0)
        joint.frictionloss = 0.0
        joint.stiffness[0] = 0.0
        joint.damping[0] = _DAMPING_PER_S * joint.armature
        if joint.name in model.joint_names:
            joint.solref_limit = FIRM_SOLREF
            joint.solimp_limit[:3] = FIRM_SOLIMP
    for constraint in spec.equalities:
        constraint.solref = FIRM_SOLREF
        constraint.solimp[:3] = FIRM_SOLIMP
    return spec


def calibrate(gripper: Gripper, whole: MjcfModel) -> Hand:
    """`whole` may be an arm. Its hand, like one with a single joint, shows its own axes unless they are given."""
    whole = with_joints_locked(whole, whole.joint_names, {})
    model = without_arm(whole, gripper.joints) if gripper.item else whole
    driven = _driven_joints(gripper, compile_spec(load_spec(model)), model)
    one_jaw = gripper.item is not None and len(model.joint_names) == 1
    axes: tuple[ArrayLike, ArrayLike] = (gripper.approach, gripper.closing) if gripper.item else (_Z, (0.0, 1.0, 0.0))
    if (one_jaw or model is not whole) and not {"approach", "closing"} & gripper.model_fields_set:
        axes = finger_axes(model, driven[0])
    turn = frame(grasp_rotation(*axes).T)
    if one_jaw:
        model = centred(model, driven[0], turn[1, :3], *_jaw_stroke(gripper, _Linkage(model, driven, turn)))
    return _measured(gripper, _Linkage(model, driven, turn), driven)


def _measured(gripper: Gripper, linkage: "_Linkage", driven: tuple[str, ...]) -> Hand:
    model = linkage.saved
    opened, closed = linkage.limit_positions()
    shares = np.linspace(0, 1, 2 if gripper.item is None else _LINKAGE_POSTURES)
    states: list[tuple[list[Floats], Floats]] = []
    for share in shares:
        bodies = linkage.move(opened + share * (closed - opened))
        states.insert(0, (bodies, linkage.data.qpos.copy()))
    gaps = np.array([_gap(bodies) for bodies, _ in states])
    if not (np.isfinite(gaps).all() and (np.diff(gaps) > -_REOPENING_M).all() and gaps[-1] - max(gaps[0], 0) > 1e-3):
        raise _unusable(gripper, f"moving {', '.join(driven)} does not open and close two fingers")
    if abs(_middle(states[0][0]) - _middle(states[-1][0])) > _ASYMMETRY * gaps[-1]:
        raise _unusable(gripper, f"moving {', '.join(driven)} does not close its fingers symmetrically")
    left, right = _fingertips(states[-1][0])
    tip = max(body[..., 2].max() for bodies, _ in states for body in bodies)
    pads = np.vstack([left, right])
    origin = np.array([(pads[:, 0].min() + pads[:, 0].max()) / 2, _middle(states[-1][0]), tip - TIP_M])
    postures = tuple(
        Posture(float(gap), qpos, _blocks(gripper, [body - origin for body in bodies]))
        for gap, (bodies, qpos) in zip(gaps, states, strict=True)
    )
    finger = (float(np.ptp(pads[:, 0])), float(np.ptp(right[:, 1])), TIP_M - _palm_face(postures[-1].blocks))
    grasp_from_model = frame(position=-origin) @ linkage.turn
    return Hand(
        gripper, model, grasp_from_model, postures, finger, driven, tuple(opened.tolist()), tuple(closed.tolist())
    )


class _Linkage(MujocoWorld):
    """Sets the driven joints, and lets the mimic joints and loops follow."""

    def __init__(self, source: MjcfModel, driven: tuple[str, ...], turn: Floats) -> None:
        spec = passive_spec(source, 1.0)
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_GRAVITY
        for name in driven:
            spec.joint(name).armature *= _DRIVEN_ARMATURE
        super().__init__(source, spec)
        self.limits = np.array([self.model.joint(name).range for name in driven])
        self.turn = turn
        self._driven = [self.model.joint(name).qposadr[0] for name in driven]
        self._meshes = body_meshes(self.model, range(1, self.model.nbody))

    def limit_positions(self) -> tuple[Floats, Floats]:
        """The driven joints' limits when open and when closed, found by trying each joint at both."""
        closed, opened = self.limits.T.copy()
        widest = _gap(self.move(opened))
        for index in range(len(opened)):
            other = opened.copy()
            other[index] = closed[index]
            if (gap := _gap(self.move(other))) > widest:
                widest = gap
                opened[index], closed[index] = closed[index], opened[index]
        return opened, closed

    def move(self, target: Floats) -> list[Floats]:
        """Each body's triangles, turned into the grasp's axes."""
        model = self.model
        data = self.data
        for position in [*np.linspace(data.qpos[self._driven], target, _MOVES), target, target, target]:
            data.qpos[self._driven] = position
            data.qvel[self._driven] = 0
            self.advance(_STEPS_PER_MOVE)
        data.qpos[self._driven] = target
        mujoco.mj_kinematics(model, data)
        placed = [
            transform_mesh(frame(data.xmat[body].reshape(3, 3), data.xpos[body]), mesh)
            for body, mesh in self._meshes.items()
        ]
        return [transform_points(self.turn, mesh.vertices)[mesh.faces] for mesh in placed]


def _jaw_stroke(gripper: Gripper, linkage: _Linkage) -> tuple[Floats, Floats]:
    """The positions of a single jaw from shut to its widest, and the middle between the jaws at each.

    A jaw that turns draws back as it opens, and is of use only while its tip still reaches the grasp's origin.
    """
    lower, upper = linkage.limits[0]
    positions = np.linspace(lower, upper, _JAW_STATIONS)
    gaps = np.full(_JAW_STATIONS, np.nan)
    middles = gaps.copy()
    for index, position in enumerate(positions):
        bodies = linkage.move(np.array([position]))
        left, right = _fingertips(bodies)
        if abs(left[:, 2].max() - right[:, 2].max()) <= TIP_M:
            gaps[index] = _gap(bodies)
            middles[index] = _middle(bodies)
    stations = np.flatnonzero(np.isfinite(gaps))
    if len(stations):
        widest = stations[np.argmax(gaps[stations])]
        # A jaw that has swung through the other opens a gap again, so the stroke ends where it first shuts.
        runs = [_closing_run(gaps, np.arange(widest, end, step)) for end, step in ((-1, -1), (len(gaps), 1))]
        stations = max(runs, key=len)
    if len(stations) < 2:
        raise _unusable(gripper, "moving its one joint does not open and close two fingers")
    return positions[stations], middles[stations]


def _closing_run(gaps: Floats, stations: Ints) -> Ints:
    closing = (np.diff(gaps[stations]) < 0) & (gaps[stations[:-1]] > 0)
    return stations[: 1 + int(np.cumprod(closing).sum())]


def _driven_joints(gripper: Gripper, model: mujoco.MjModel, source: MjcfModel) -> tuple[str, ...]:
    limited = [model.joint(joint).name for joint in np.flatnonzero(model.jnt_limited)]
    if gripper.item and gripper.joints:
        if unknown := [name for name in gripper.joints if source.joint_names.get(name) not in limited]:
            raise _unusable(gripper, f"it has no joint '{unknown[0]}' with limits (it has: {', '.join(limited)})")
        return tuple(source.joint_names[name] for name in gripper.joints)
    followers = model.eq_obj1id[(model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & (model.eq_obj2id >= 0)]
    # A joint's drive may be only a return spring, so a driven tendon says more.
    targets = model.actuator_trnid[:, 0]
    by_tendon = model.actuator_trntype == mujoco.mjtTrn.mjTRN_TENDON
    pulled = [model.wrap_objid[model.tendon_adr[tendon] :][: model.tendon_num[tendon]] for tendon in targets[by_tendon]]
    actuated = (
        np.concatenate(pulled) if pulled else targets[model.actuator_trntype <= int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)]
    )
    leaders = [name for name in limited if model.joint(name).id not in followers]
    if not leaders:
        raise _unusable(gripper, "it has no joint with limits")
    return tuple([name for name in leaders if model.joint(name).id in actuated] or leaders)


def _fingertips(bodies: list[Floats]) -> tuple[Floats, Floats]:
    """The points of the foremost two tip lengths, for the bodies on either side."""
    # This loads numba, which most items' scenarios can do without.
    from afb_dag.geometry.spatial.clipping import clip_triangles

    behind = max(body[..., 2].max() for body in bodies) - 2 * TIP_M
    tips = [points for body in bodies if len(points := clip_triangles(body, [[*-_Z, -behind]]).reshape(-1, 3))]
    middles = np.array([(points[:, 1].min() + points[:, 1].max()) / 2 for points in tips])
    on_right = middles > (middles.min() + middles.max()) / 2
    left = list(compress(tips, ~on_right))
    right = list(compress(tips, on_right))
    return np.vstack(left), np.vstack(right or [np.full((1, 3), -np.inf)])


def _gap(bodies: list[Floats]) -> float:
    left, right = _fingertips(bodies)
    return float(right[:, 1].min() - left[:, 1].max())


def _middle(bodies: list[Floats]) -> float:
    left, right = _fingertips(bodies)
    return float(right[:, 1].min() + left[:, 1].max()) / 2


def _blocks(gripper: Gripper, bodies: list[Floats]) -> Blocks:
    """Foremost first. An item's links taper, so each is enclosed in three slices."""
    # This loads numba, which most items' scenarios can do without.
    from afb_dag.geometry.spatial.clipping import clip_triangles

    pieces = []
    for body in bodies[::-1]:
        cuts = np.linspace(
            body[..., 2].min() - _OVERREACH_M, body[..., 2].max() + _OVERREACH_M, 2 if gripper.item is None else 4
        )
        pieces += [
            clip_triangles(body, [[*_Z, top], [*-_Z, -bottom]])
            for bottom, top in zip(cuts[-2::-1], cuts[:0:-1], strict=True)
        ]
    pieces = [piece if len(piece) else pieces[index - 1] for index, piece in enumerate(pieces)]
    low = np.array([p.min(axis=(0, 1)) for p in pieces])
    high = np.array([p.max(axis=(0, 1)) for p in pieces])
    radius = gripper.wrist_diameter_mm / 2e3
    rear = low[:, 2].min()
    return Blocks(
        np.vstack([low, [-radius, -radius, rear - gripper.wrist_length_mm / 1e3]]),
        np.vstack([high, [radius, radius, rear]]),
        np.arange(len(pieces) + 1) == len(pieces),
    )


def _palm_face(blocks: Blocks) -> float:
    """How far forward anything comes between the open fingers."""
    return float(blocks.high[(blocks.low[:, 1] < TIP_M) & (blocks.high[:, 1] > -TIP_M), 2].max())


def _unusable(gripper: Gripper, why: str) -> InputError:
    remedy = "Give its `approach`, `closing` and `joints` under `grippers` in library.yaml."
    return InputError("gripper_unusable", f"The item '{gripper.item}' cannot be used as a gripper: {why}.", remedy)
