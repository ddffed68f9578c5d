"""Proposed servos at work together in the saved MJCF, with the base held and contacts off."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive
from afb_dag.model.mass import Inertial
from afb_dag.model.measure import Measure
from afb_dag.physics.articulation.hardest_poses import HoldingLoads
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.servos import ALLOWED_SAG, sample_poses
from afb_dag.physics.articulation.wording import coordinate_text
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.engines.in_mujoco import MujocoWorld
from afb_dag.simulation.joints.trials import JointTrial

_STEP = {"revolute": 0.2, "prismatic": 0.02}
RINGING = 0.05
"""A joint may fall back by this share of its step. Its neighbours' moves jolt it, so it is not nothing."""
_SETTLING_LAGS = 8
"""A servo's error falls with its damping over its stiffness, and after so many of those it has arrived."""
_LOOKS = 80


def servo_trials(
    world: MujocoWorld,
    linkage: Linkage,
    inertials: Mapping[str, Inertial],
    servos: Sequence[str],
    springs: Mapping[str, Drive] | None = None,
) -> Iterator[JointTrial]:
    """Each servo holds the poses in which gravity and `springs` load the joints most, and follows a step from rest."""
    if not servos:
        return
    bench = _ServoBench(world, linkage, servos)
    errors = _holding_errors(bench, linkage, HoldingLoads(linkage, inertials, springs or {}, GRAVITY), servos)
    for name, error in zip(servos, errors.tolist(), strict=True):
        joint = linkage.joints[name]
        text = f"the servo of {name} holds its hardest poses to within {coordinate_text(joint, error, 2)}"
        yield ServoTrial(name, Measure("hold", error, 0.0, ALLOWED_SAG[joint.kind]), text)

    rest = np.array([linkage.rest[name] for name in servos])
    steps = np.array([_step(linkage, name) for name in servos])
    progress = (bench.follow(rest, rest + steps) - rest) / steps
    for name, track, step in zip(servos, progress.T, np.abs(steps).tolist(), strict=True):
        # Before it is halfway, a joint may be thrown back by a heavier one that starts with it.
        later = track[np.argmax(track > track[-1] / 2) :]
        fallen = step * float((np.maximum.accumulate(later) - later).max())
        joint = linkage.joints[name]
        text = (
            f"after a step of {coordinate_text(joint, step)}, {name} swings back by {coordinate_text(joint, fallen, 2)}"
        )
        yield ServoTrial(name, Measure("ringing", fallen, 0.0, RINGING * step), text)


def _holding_errors(bench: "_ServoBench", linkage: Linkage, loads: HoldingLoads, servos: Sequence[str]) -> Floats:
    """The largest of each servo, in the hardest poses of all.

    A joint that is too weak for a pose falls, and shakes the others. It is propped up while those are judged.
    """
    columns = np.array([linkage.drivers.index(name) for name in servos])
    efforts = np.array([linkage.joints[name].max_effort or np.inf for name in servos])
    errors = np.zeros(len(servos))
    for pose in np.unique(loads.hardest(sample_poses(linkage))[0][columns], axis=0):
        held = loads.at(np.tile(pose, (len(columns), 1)), columns)
        weak = np.abs(held) > efforts
        errors = np.maximum(errors, bench.hold(pose[columns], -held * weak))
        if weak.any():
            errors = np.maximum(errors, weak * bench.hold(pose[columns], 0 * held))
    return errors


class ServoTrial(JointTrial):
    def finding(self) -> Finding:
        """The model is still usable, so this only keeps the item a draft."""
        remedy = f"The effort limit may be too low for the load. Give the `drive` under `joints.{self.subject}`."
        return self.measure.finding("servo_failed", "warning", f"In MuJoCo, {self.text}.", remedy, self.subject)


class _ServoBench:
    def __init__(self, world: MujocoWorld, linkage: Linkage, servos: Sequence[str]) -> None:
        world.isolate(linkage.rest)
        self._world = world.locked_but([name for servo in servos for name in linkage.moved[servo]])
        self._linkage = linkage
        self._servos = servos
        drives = [drive for name in servos if (drive := linkage.joints[name].drive)]
        self._duration_s = _SETTLING_LAGS * max(drive.damping / drive.stiffness for drive in drives)

    def hold(self, pose: Floats, props: Floats) -> Floats:
        """How far each joint is from the pose, once it has settled."""
        return np.asarray(np.abs(self.follow(pose, pose, props)[-_LOOKS // 4 :] - pose).max(axis=0))

    def follow(self, start: Floats, targets: Floats, props: Floats | float = 0.0) -> Floats:
        """The joints' positions at each look. `props` are loads on them."""
        world = self._world
        solved = self._linkage.solve(dict(zip(self._servos, start, strict=True)))
        world.isolate({name: float(q) for name, q in solved.items()}, ["gravity", "actuation"])
        for name, target, prop in zip(self._servos, targets, np.broadcast_to(props, targets.shape), strict=True):
            world.push(name, prop)
            world.command(name, target)
        positions = []
        for _ in range(_LOOKS):
            world.advance(world.steps(self._duration_s / _LOOKS))
            positions.append([world.position(name) for name in self._servos])
        return np.array(positions)


def _step(linkage: Linkage, name: str) -> float:
    """Towards the farther end of the range, and at most halfway there."""
    room = max((end - linkage.rest[name] for end in linkage.ranges[name]), key=abs)
    return float(np.sign(room) * min(_STEP[linkage.joints[name].kind], abs(room) / 2))
