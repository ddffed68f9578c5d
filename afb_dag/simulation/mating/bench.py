"""Two saved models in one: the socket is held, and a compliant hand carries the plug."""

import mujoco
import numpy as np

from afb_dag.geometry.frames import frame, pose_vector
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import MjcfModel
from afb_dag.model.mates import MatePath
from afb_dag.model.settings.runtime import Runtime
from afb_dag.simulation.engine import compile_spec, step
from afb_dag.simulation.specs import staged_spec
from afb_dag.simulation.staging import ADDED, Staging

FORCE_N = 5.0
HAND_KG = 0.5
"""MuJoCo's contacts are as soft as the body is light, so 5 N would press a bare peg of a few grams through a wall."""
DAMPING_N_S_M = 50.0
"""The hand gives way at 20 mm/s to a sideways newton."""
_SLIDE = mujoco.mjtJoint.mjJNT_SLIDE
_HINGE = mujoco.mjtJoint.mjJNT_HINGE
_TOKEN_MASS = 1e-9
"""MuJoCo moves no body that has no mass of its own."""


class MateBench:
    """Without gravity, in the way's frame. The hand's coordinates are three shifts, two tilts and the turn.

    They are zero at the seat. Nothing but damping holds the hand, so only the socket guides it. `lever_m` converts
    between its masses and its moments of inertia.
    """

    def __init__(self, path: MatePath, plug: MjcfModel, socket: MjcfModel, centre: Floats, lever_m: float) -> None:
        spec = mujoco.MjSpec()
        spec.option = _welded(plug).option
        hand = spec.worldbody.add_body(
            name=f"{ADDED}hand", pos=centre, mass=_TOKEN_MASS, inertia=[_TOKEN_MASS] * 3, explicitinertial=True
        )
        hand.ipos = [0, 0, 0]
        self.lever_m = lever_m
        scales = np.repeat([1.0, lever_m**2], 3)
        for kind, axis, scale in zip([_SLIDE] * 3 + [_HINGE] * 3, np.tile(np.eye(3), (2, 1)), scales, strict=True):
            hand.add_joint(type=kind, axis=axis, armature=HAND_KG * scale, damping=DAMPING_N_S_M * scale)
        _attach(spec, spec.worldbody, "socket", socket, path.way_from_socket)
        _attach(spec, hand, "plug", plug, frame(position=-centre) @ path.way_from_plug)
        self.model = compile_spec(spec)
        self.model.opt.gravity[:] = 0.0
        self.data = mujoco.MjData(self.model)
        self.timestep_s = float(self.model.opt.timestep)

    def start(self, coordinates: Floats) -> None:
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:] = coordinates

    def set_speed(self, speed_m_s: float) -> None:
        """Damp the hand's travel so that the full force moves it at this speed."""
        self.model.dof_damping[2] = FORCE_N / speed_m_s

    def torque_for(self, rate_rad_s: float) -> float:
        """What turns the free hand at this rate."""
        return float(self.model.dof_damping[5] * rate_rad_s)

    def push(self, force_n: float, torque_nm: float = 0.0, steps: int = 1) -> None:
        """Along and about the way out."""
        self.data.qfrc_applied[[2, 5]] = force_n, torque_nm
        step(self.model, self.data, steps)

    @property
    def travel_m(self) -> float:
        return float(self.data.qpos[2])

    @property
    def turn_rad(self) -> float:
        return float(self.data.qpos[5])


def _welded(saved: MjcfModel) -> mujoco.MjSpec:
    return staged_spec(saved, Staging(locked=True, base="held"), Runtime())


def _attach(spec: mujoco.MjSpec, body: mujoco.MjsBody, label: str, saved: MjcfModel, body_from_item: Floats) -> None:
    """The item is welded to the body, with its joints locked."""
    child = _welded(saved)
    child.option = spec.option
    position, turn = np.split(pose_vector(body_from_item), [3])
    spec.attach(child, prefix=f"{ADDED}{label}/", frame=body.add_frame(pos=position, quat=turn))
