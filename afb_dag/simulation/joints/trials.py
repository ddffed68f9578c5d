"""Each joint of the saved model under known loads, against what the records predict in closed form."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive, Latch
from afb_dag.model.mass import Inertial
from afb_dag.model.measure import Measure
from afb_dag.model.progress import announced
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.runtime import Tuning
from afb_dag.model.wording import millimetres
from afb_dag.physics.articulation.dynamics import Reduced, reduce_to, step_response
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.wording import coordinate_text
from afb_dag.simulation.engine import GRAVITY, EngineError
from afb_dag.simulation.world import World

HOLD_S = 0.2
"""How long a load acts: many times the time constant of a stop or a latch."""
STROKE_S = 0.4
"""How long a joint takes from rest to the end of its range."""
CREEP = 0.01
"""A push that friction should hold may move a joint by this share of what it would without friction."""
FINE_STEPS = 400
"""Trials against a closed form take at least this many steps, so that they judge the model and not the integrator."""
_MOST_STROKES = 3
"""A joint that has not arrived in this many times `STROKE_S` is jammed."""
_LOOKS_PER_STROKE = 40
"""Often enough to stop before the push strains the limit."""
_CALMING_STEPS = 100
"""For each look at a linkage that is late."""
_STEP_RAD = 0.02
_STEP_M = 0.005
"""A move so small that inertia and weight hardly change along it."""
_LATCH_STATIONS = 65
"""Where a linkage is solved, to find the coordinate at which its latch holds."""
_HELD_SHARE = 0.8
"""A load that friction must hold, and that it would not if it were a quarter too weak."""
_LOCKING_DAMPING = 1e4
"""A damper that settles so many times within a trial is meant as a lock. A stop is tried without it, since the load
that overcomes it would be one that no robot meets."""
_LEAST_RATE = 1e-6
"""A tendon whose length changes more slowly than this with the joint does not act on it."""
_SHORTEST_S = 1e-4
"""The shortest trial, however stiff the drive or light the body."""
_SMALL_MOVE_ERROR = 0.25
"""The share of a step that is allowed where the joint hardly moves, and creep outweighs the response."""
_RESPONSE_SAMPLES = 20
"""Enough to find the worst point of one period."""
_FAULTS = {
    "start": ("joint_start_penetration", "Use `collider: {method: auto}`, or move the parts apart in the source."),
    "travel": (
        "joint_jammed",
        "Use `collider: {method: auto}`, or check the joint's followers and `collide_with_parent`.",
    ),
    "limit": ("joint_limit_yields", "Check the masses, or record a smaller timestep or added armature under `tuning`."),
    "latch": ("joint_latch_yields", "Check the masses, or record a smaller timestep or added armature under `tuning`."),
    "passive": ("joint_friction_mismatch", "Check the joint's friction and damping, and its bodies' masses."),
    "drive": ("joint_drive_mismatch", "Check the drive's gains and their units."),
}


@dataclass(frozen=True)
class JointTrial:
    """One trial of the joint, latch or drive `subject`. The measure is in radians or metres, and `text` reports it.

    The measure's quantity is the kind of trial.
    """

    subject: str
    measure: Measure
    text: str

    def finding(self) -> Finding:
        code, remedy = _FAULTS[self.measure.quantity]
        return self.measure.finding(code, "error", f"In MuJoCo, {self.text}.", remedy, self.subject)

    def published(self) -> dict[str, object]:
        measure = self.measure
        values = {"expected": measure.predicted, "actual": measure.measured, "allowed": measure.limit}
        return {"kind": measure.quantity, "subject": self.subject, **values, "text": self.text}


class SoftTrial(JointTrial):
    """One that fails by no more than the source's own solver values predict."""

    def finding(self) -> Finding:
        remedy = "If that matters, give it a firmer `solref` and `solimp` in the source."
        message = f"In MuJoCo, {self.text}. The source makes it that soft."
        return self.measure.finding("joint_soft_in_source", "warning", message, remedy, self.subject)


def joint_trials(
    world: World,
    linkage: Linkage,
    inertials: Mapping[str, Inertial],
    clear_ranges: Mapping[str, tuple[float, float]],
    limits: JointThresholds,
    tuning: Sequence[Tuning] = (),
) -> Iterator[JointTrial]:
    """`clear_ranges` say how far each independent joint must travel with contacts on."""
    world.isolate(linkage.rest, enable=["contact"])
    depth, bodies = world.deepest_contact()
    text = f"the colliders of {bodies} start {millimetres(depth)} deep" if depth else "nothing starts in penetration"
    yield JointTrial(bodies, Measure("start", depth, 0.0, limits.start_penetration_mm * 1e-3), text)
    for name in announced(linkage.drivers):
        if not linkage.legs(name):
            continue
        trials = _JointTrials(world, linkage, name, inertials, limits, tuning)
        yield from (
            trials.travel(end) for end in clear_ranges[name] if abs(end - linkage.rest[name]) > trials.overshoot
        )
        yield from (trials.limit(side) for side in (0, 1) if trials.has_limit(side))
        yield from trials.passive()
        yield from (trials.latch(latch) for latch in linkage.mechanism.latches if latch.joint in trials.moved)
        yield from (trials.drive(*drive) for drive in trials.drives())


def judge_trials(pending: Iterator[JointTrial]) -> tuple[tuple[JointTrial, ...], list[Finding]]:
    """Run the trials, and give their findings too. Trouble in the engine ends them, and is an error."""
    trials: list[JointTrial] = []
    findings = []
    try:
        trials.extend(pending)
    except EngineError as error:
        findings.append(error.finding)
    return tuple(trials), findings + [trial.finding() for trial in trials if not trial.measure.passed]


class _JointTrials:
    """The trials of one independent joint. `overshoot` is what a stop may allow, and `step` a small move."""

    def __init__(
        self,
        world: World,
        linkage: Linkage,
        name: str,
        inertials: Mapping[str, Inertial],
        limits: JointThresholds,
        tuning: Sequence[Tuning],
    ) -> None:
        self._whole = world
        world.isolate(linkage.rest)
        self._world = world.locked_but(linkage.moved[name])
        self._linkage = linkage
        self._name = name
        self._error = limits.response_error
        self._joint = linkage.joints[name]
        self._range = linkage.ranges[name]
        self.moved = linkage.moved[name]
        self._at = lambda q: reduce_to(linkage, name, q, inertials, tuning)
        self._middle = self._at(sum(self._range) / 2)
        revolute = self._joint.kind == "revolute"
        self.overshoot = float(np.radians(limits.limit_overshoot_deg)) if revolute else limits.limit_overshoot_mm * 1e-3
        self._step = min(_STEP_RAD if revolute else _STEP_M, (self._range[1] - self._range[0]) / 10)

    def travel(self, end: float) -> JointTrial:
        """A steady push moves the joint at an even speed. Against a jam it exerts twice the weight and the friction."""
        start = self._at(self._linkage.rest[self._name])
        speed = (end - self._linkage.rest[self._name]) / STROKE_S
        states = start, self._middle, self._at(end)
        friction = max(state.friction for state in states)
        damping = max(state.damping for state in states)
        strength = 2 * (GRAVITY * start.greatest_weight + friction) + 5 * start.inertia * abs(speed) / STROKE_S
        brake = strength / abs(speed)
        direction = np.sign(speed)
        self._world.isolate(start.coordinates, ["contact"])
        self._world.brake(self._name, brake)
        self._world.push(self._name, (brake + damping) * speed + direction * friction)
        for look in range(_MOST_STROKES * _LOOKS_PER_STROKE):
            # The brake on a light leader can shake its heavier followers, which a shorter timestep calms.
            steps = _CALMING_STEPS if len(self.moved) > 1 and look > _LOOKS_PER_STROKE else 0
            position = _response(self._world, self._name, STROKE_S / _LOOKS_PER_STROKE, 1, steps)[1][0]
            short = max(0.0, direction * (end - position))
            if short < self.overshoot / 4:
                break
        reached = float(end - direction * short)
        bodies = self._world.deepest_contact()[1]
        text = f"{self._name} moves to {self._text(reached)} of {self._text(end)}"
        text += f", where {bodies} touch" if bodies else ""
        return JointTrial(self._name, Measure("travel", reached, end, self.overshoot), text)

    def has_limit(self, side: int) -> bool:
        return self._joint.limits is not None and self._range[side] == self._joint.limits[side]

    def limit(self, side: int) -> JointTrial:
        state = self._at(self._range[side])
        self._world.isolate(state.coordinates)
        beyond, load = self._deflection(state, 2 * side - 1)
        text = f"{self._name} under load passes its {('lower', 'upper')[side]} limit by {self._text(beyond)}"
        measure = Measure("limit", beyond, 0.0, self.overshoot)
        return _judged(self._name, measure, text, self._world.stated_give(self._name, load))

    def latch(self, latch: Latch) -> JointTrial:
        stations = np.linspace(*self._range, _LATCH_STATIONS)
        follower = self._linkage.solve({self._name: stations})[latch.joint]
        order = np.argsort(follower)
        held = float(np.interp(latch.position, follower[order], stations[order]))
        state = self._at(held)
        self._world.isolate(state.coordinates)
        self._world.engage(latch.name)
        moved, load = np.abs(self._deflection(state, 1 if held < sum(self._range) / 2 else -1)).tolist()
        text = f"the latch {latch.name} under load gives by {self._text(moved)}"
        measure = Measure("latch", moved, 0.0, self.overshoot)
        return _judged(latch.name, measure, text, self._world.stated_give(latch.name, load))

    def passive(self) -> Iterator[JointTrial]:
        """From mid-range: under its own weight, then without it under loads below and above its friction."""
        state = self._middle
        # Near a balance point, the way in which the weight's load changes matters as much as its size.
        loads = [GRAVITY * self._at(state.coordinates[self._name] + side * self._step).weight for side in (-1, 1)]
        yield self._passive("its own weight", GRAVITY * state.weight, (loads[0] - loads[1]) / (2 * self._step))
        if state.friction:
            yield self._passive(f"{_HELD_SHARE:.0%} of its friction", _HELD_SHARE * state.friction)
        yield self._passive("a load above its friction", 2 * state.friction + _moving_load(state, self._step))

    def drives(self) -> Iterator[tuple[str, Drive, Mapping[str, float]]]:
        """The drives on this joint and its followers, each with the weights of the coordinates that it acts on."""
        for name in self.moved:
            if (drive := self._linkage.joints[name].drive) and (drive.stiffness or drive.damping):
                yield name, drive, {name: 1.0}
        for tendon in self._linkage.mechanism.tendons:
            drive = tendon.drive
            weights = dict(tendon.joints)
            if drive and (drive.stiffness or drive.damping) and abs(_rate(self._middle, weights)) > _LEAST_RATE:
                yield tendon.name, drive, weights

    def drive(self, name: str, drive: Drive, weights: Mapping[str, float]) -> JointTrial:
        """A step in the target, without gravity, friction, limits, saturation or the other drives."""
        by_force = drive.mode == "force"
        # An acceleration drive's gains are per unit of the inertia that it feels at rest, with all else free.
        state = self._middle if by_force else self._at(self._linkage.rest[self._name])
        rate = _rate(state, weights)
        inertia = state.inertia if by_force else rate**2
        passive = state.damping if by_force else 0.0
        stiffness = rate**2 * drive.stiffness
        damping = rate**2 * drive.damping + passive
        duration = float(np.clip(_settling_s(inertia, damping, stiffness), _SHORTEST_S, 1.0))
        load = self._step / float(
            step_response(inertia, damping, stiffness, 1.0, np.linspace(0, duration, _RESPONSE_SAMPLES + 1)).max()
        )
        world = self._world if by_force else self._whole
        length = sum(
            weight * state.coordinates[joint]
            for joint, weight in weights.items()
            if joint in self.moved or not by_force
        )
        standing = drive.stiffness * (drive.target - length) + drive.damping * drive.target_velocity
        world.isolate(state.coordinates, ["actuation"])
        world.linear_drive(name, (load / rate - standing) / (drive.stiffness or drive.damping), keep_damping=by_force)
        times, positions = _response(world, self._name, duration, _RESPONSE_SAMPLES, FINE_STEPS)
        expected = step_response(inertia, damping, stiffness, load, times)
        actual = positions - state.coordinates[self._name]
        worst = int(np.argmax(np.abs(actual - expected)))
        text = (
            f"{times[worst]:.3g} s after a step in its target, the drive of {name} has moved by "
            f"{self._text(actual[worst])}, where its gains predict {self._text(expected[worst])}"
        )
        measure = Measure("drive", float(actual[worst]), float(expected[worst]), self._error * self._step)
        return JointTrial(name, measure, text)

    def _passive(self, cause: str, load: float, gravity_stiffness: float | None = None) -> JointTrial:
        """The trial ends after a small move, and before any swing back, so that friction keeps its direction."""
        state = self._middle
        gravity = gravity_stiffness is not None
        stiffness = gravity_stiffness or 0.0
        excess = np.sign(load) * max(abs(load) - state.friction, 0.0)
        times = np.geomspace(
            _SHORTEST_S, min(HOLD_S, 2 * np.sqrt(state.inertia / abs(stiffness or sys.float_info.min))), 100
        )
        moves = np.abs(step_response(state.inertia, state.damping, stiffness, excess, times))
        duration = float(np.interp(self._step, moves, times)) if excess or not state.friction else HOLD_S
        self._world.isolate(state.coordinates, ["gravity"] if gravity else [])
        self._world.push(self._name, 0.0 if gravity else load)
        times, positions = _response(self._world, self._name, duration, 1, FINE_STEPS // 2 if excess else 0)
        expected = float(step_response(state.inertia, state.damping, stiffness, excess, times)[0]) if excess else 0.0
        actual = float(positions[0]) - state.coordinates[self._name]
        text = (
            f"{self._name} moves by {self._text(actual)} in {times[0]:.3g} s under {cause}, "
            f"where its friction and damping predict {self._text(expected)}"
        )
        # MuJoCo's dry friction is a stiff damper, so a joint that is held still creeps a little.
        allowed = self._step * (self._error if abs(expected) > self._step / 2 else _SMALL_MOVE_ERROR)
        if not gravity and not excess:
            allowed = max(allowed, CREEP * float(step_response(state.inertia, state.damping, 0.0, load, times)[0]))
        creep = max(self._world.stated_creep(name) / abs(rate) for name, rate in state.rates.items() if rate)
        return _judged(self._name, Measure("passive", actual, expected, allowed), text, creep * float(times[0]))

    def _deflection(self, state: Reduced, direction: int) -> tuple[float, float]:
        """How far the joint moves, and its load: twice the weight, and what alone would move it five overshoots."""
        if state.damping * HOLD_S > _LOCKING_DAMPING * state.inertia:
            self._world.brake(self._name, -self._joint.damping)
            state = replace(state, damping=state.damping - self._joint.damping)
        load = 2 * GRAVITY * state.greatest_weight + state.friction + _moving_load(state, 5 * self.overshoot)
        self._world.push(self._name, direction * load)
        reached = float(_response(self._world, self._name, HOLD_S)[1][0])
        return direction * (reached - state.coordinates[self._name]), load

    def _text(self, q: float) -> str:
        return coordinate_text(self._joint, q, 2)


def _judged(subject: str, measure: Measure, text: str, stated_give: float) -> JointTrial:
    explained = not measure.passed and replace(measure, limit=(measure.limit or 0.0) + stated_give).passed
    return (SoftTrial if explained else JointTrial)(subject, measure, text)


def _response(
    world: World, joint: str, duration_s: float, samples: int = 1, least_steps: int = 0
) -> tuple[Floats, Floats]:
    """The times and the joint's positions, evenly spaced. `least_steps` shortens the timestep where it has to."""
    saved_timestep = world.timestep_s
    timestep = min(saved_timestep, duration_s / max(least_steps, 1))
    world.timestep_s = timestep
    count = world.steps(duration_s / samples)
    positions = []
    for _ in range(samples):
        world.advance(count)
        positions.append(world.position(joint))
    world.timestep_s = saved_timestep
    return np.arange(1.0, samples + 1, dtype=np.float64) * (count * timestep), np.array(positions)


def _rate(state: Reduced, weights: Mapping[str, float]) -> float:
    return sum(weight * state.rates.get(joint, 0.0) for joint, weight in weights.items())


def _moving_load(state: Reduced, distance: float) -> float:
    """A load that, friction aside, moves the joint at least this far in a trial."""
    return distance * (2 * state.inertia / HOLD_S**2 + state.damping / HOLD_S)


def _settling_s(inertia: float, damping: float, stiffness: float) -> float:
    """A period, or a few time constants."""
    if not stiffness:
        return 4 * inertia / damping
    return max(2 * np.pi * (inertia / stiffness) ** 0.5, 2 * damping / stiffness)
