"""The saved MJCF on a test bench: whole, or with one joint and its followers free and all else held still."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import replace
from xml.etree.ElementTree import fromstring, tostring

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import MjcfModel
from afb_dag.model.markup import set_attributes
from afb_dag.simulation.engine import compile_spec, step


class Bench:
    """`model` and `data` are those of the trial that `start` last began."""

    def __init__(self, saved: MjcfModel) -> None:
        self.saved = saved
        self.original = compile_spec(load_spec(saved))
        self.model, self.data = copy.copy(self.original), mujoco.MjData(self.original)

    def holding_all_but(self, free: Collection[str], rest: Mapping[str, float]) -> "Bench":
        """A bench without the other joints, the free base included, and without what acts only on those.

        They are removed, since a constraint would yield and a huge armature makes the solver stop early.
        """
        self.start(rest)
        mujoco.mj_kinematics(self.model, self.data)
        joints = {name: self.saved.joint_names[name] for name in free}
        root = fromstring(self.saved.xml)
        gone = set(self.saved.joint_names.values()) - set(joints.values())
        for body in root.iter("body"):
            if held := [
                joint
                for joint in body
                if joint.tag == "freejoint" or (joint.tag == "joint" and joint.get("name") in gone)
            ]:
                body[:] = [child for child in body if child not in held]
                own = self.data.body(body.get("name"))
                parent = self.data.body(self.model.body_parentid[own.id])
                back = parent.xmat.reshape(3, 3).T
                set_attributes(
                    body,
                    pos=back @ (own.xpos - parent.xpos),
                    quat=quaternion_from_rotation(back @ own.xmat.reshape(3, 3)),
                )
        for section in (*root.findall("tendon/fixed"), *root.findall("equality")):
            section[:] = [entry for entry in section if gone.isdisjoint(map(entry.get, ("joint", "joint1", "joint2")))]
        for section in root.findall("tendon"):
            section[:] = [tendon for tendon in section if len(tendon)]
        tendons = {None, *(tendon.get("name") for tendon in root.findall("tendon/fixed"))}
        for section in root.findall("actuator"):
            section[:] = [
                drive for drive in section if drive.get("joint") not in gone and drive.get("tendon") in tendons
            ]
        kept = {entry.get("name") for entry in root.findall("equality/*")}
        latches = {latch: name for latch, name in self.saved.latch_names.items() if name in kept}
        return Bench(
            replace(self.saved, xml=tostring(root, encoding="unicode"), joint_names=joints, latch_names=latches)
        )

    def dof(self, joint: str) -> int:
        return int(self.original.joint(self.saved.joint_names[joint]).dofadr[0])

    def position(self, joint: str) -> float:
        return float(self.data.joint(self.saved.joint_names[joint]).qpos[0])

    def start(self, coordinates: Mapping[str, float], enable: Collection[str] = ()) -> None:
        """Begin at rest in a pose, with latches released. Contact, gravity and actuation are off unless enabled."""
        self.model = copy.copy(self.original)
        mujoco.mj_resetData(self.model, self.data)
        for feature in {"contact", "gravity", "actuation"}.difference(enable):
            self.disable(feature)
        for name, saved_name in self.saved.joint_names.items():
            self.data.joint(saved_name).qpos = coordinates.get(name, 0.0)
        for latch in self.saved.latch_names:
            self.engage(latch, False)

    def disable(self, feature: str) -> None:
        self.model.opt.disableflags |= int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{feature.upper()}"))

    def engage(self, latch: str, engaged: bool = True) -> None:
        self.data.eq_active[self.model.equality(self.saved.latch_names[latch]).id] = engaged

    def push(self, joint: str, load: float) -> None:
        self.data.qfrc_applied[self.dof(joint)] = load

    def drive_alone(self, name: str, control: float, keep_damping: bool) -> None:
        """Leave one drive, with nothing that would make its response other than linear."""
        model = self.model
        actuator = self.model.actuator(self.saved.actuator_names[name]).id
        others = np.arange(model.nu) != actuator
        model.actuator_gainprm[others] = model.actuator_biasprm[others] = 0.0
        model.actuator_forcelimited[:] = model.jnt_actfrclimited[:] = False
        model.dof_damping[:] *= keep_damping
        for feature in ("frictionloss", "limit", "clampctrl"):
            self.disable(feature)
        self.data.ctrl[actuator] = control

    def run(self, joint: str, duration_s: float, samples: int = 1, least_steps: int = 0) -> tuple[Floats, Floats]:
        """The times and the joint's positions, evenly spaced. `least_steps` shortens the timestep where it has to."""
        self.model.opt.timestep = min(self.original.opt.timestep, duration_s / max(least_steps, 1))
        count = max(1, round(duration_s / samples / self.model.opt.timestep))
        positions = []
        for _ in range(samples):
            step(self.model, self.data, count)
            positions.append(self.position(joint))
        return np.arange(1, samples + 1) * count * self.model.opt.timestep, np.array(positions)

    def deepest_contact(self) -> tuple[float, str]:
        """The depth of the deepest contact now, and the two bodies that make it."""
        mujoco.mj_fwdPosition(self.model, self.data)
        if not self.data.ncon:
            return 0.0, ""
        index = int(np.argmin(self.data.contact.dist))
        bodies = (self.model.body(self.model.geom_bodyid[geom]).name for geom in self.data.contact.geom[index])
        return max(0.0, -float(self.data.contact.dist[index])), " and ".join(bodies)
