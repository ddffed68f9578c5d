"""Each joint of the saved MJCF under known loads, against what the records predict in closed form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from afb_dag.model.findings import Finding
from afb_dag.model.joints import Drive, Latch
from afb_dag.model.mass import Inertial
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.runtime import Tuning
from afb_dag.model.wording import millimetres
from afb_dag.physics.articulation.dynamics import Reduced, reduce_to, step_response
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.wording import coordinate_text
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.joints.bench import Bench

HOLD_S = 0.2
STROKE_S = 0.4
CREEP = 0.01
"""A push that friction should hold may move a joint by this share of what it would without friction."""
FINE_STEPS = 400
"""Trials against a closed form take at least this many steps, so that they judge the model and not the integrator."""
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
    """`expected` and `actual` are in radians or metres, and may differ by `allowed`. `text` reports them."""

    kind: str
    subject: str
    expected: float
    actual: float
    allowed: float
    text: str

    @property
    def passed(self) -> bool:
        return abs(self.actual - self.expected) <= self.allowed

    def finding(self) -> Finding:
        code, remedy = _FAULTS[self.kind]
        return Finding(
            code,
            "error",
            f"In MuJoCo, {self.text}.",
            remedy,
            f"{self.expected:.4g} ± {self.allowed:.2g}",
            f"{self.actual:.4g}",
            self.subject,
        )


def joint_trials(
    bench: Bench,
    linkage: Linkage,
    inertials: Mapping[str, Inertial],
    clear_ranges: Mapping[str, tuple[float, float]],
    limits: JointThresholds,
    tuning: Sequence[Tuning] = (),
) -> Iterator[JointTrial]:
    """`clear_ranges` say how far each independent joint must travel with contacts on."""
    bench.start(linkage.rest, enable=["contact"])
    depth, bodies = bench.deepest_contact()
    text = f"the colliders of {bodies} start {millimetres(depth)} deep" if depth else "nothing starts in penetration"
    yield JointTrial("start", bodies, 0.0, depth, limits.start_penetration_mm * 1e-3, text)
    for name in linkage.drivers:
        if not linkage.legs(name):
            continue
        trials = _OneJoint(bench, linkage, name, inertials, limits, tuning)
        yield from (trials.travel(end) for end in clear_ranges[name] if abs(end - linkage.rest[name]) > trials.slack)
        yield from (trials.limit(side) for side in (0, 1) if trials.has_limit(side))
        yield from trials.passive()
        yield from (trials.latch(latch) for latch in linkage.mechanism.latches if latch.joint in trials.moved)
        yield from (trials.drive(*drive) for drive in trials.drives())


class _OneJoint:
    """The trials of one independent joint. `slack` is the overshoot that a stop may allow, `nudge` a small move."""

    def __init__(
        self,
        bench: Bench,
        linkage: Linkage,
        name: str,
        inertials: Mapping[str, Inertial],
        limits: JointThresholds,
        tuning: Sequence[Tuning],
    ) -> None:
        self._whole = bench
        self._bench = bench.holding_all_but(linkage.moved[name], linkage.rest)
        self._linkage = linkage
        self._name = name
        self._error = limits.response_error
        self._joint = linkage.joints[name]
        self._range = linkage.ranges[name]
        self.moved = linkage.moved[name]
        self._at = lambda q: reduce_to(linkage, name, q, inertials, tuning)
        self._middle = self._at(sum(self._range) / 2)
        revolute = self._joint.kind == "revolute"
        self.slack = float(np.radians(limits.limit_overshoot_deg)) if revolute else limits.limit_overshoot_mm * 1e-3
        self._nudge = min(0.02 if revolute else 0.005, (self._range[1] - self._range[0]) / 10)

    def travel(self, end: float) -> JointTrial:
        """A hand moves the joint at a steady speed. Against a jam it exerts twice the weight and the friction."""
        start = self._at(self._linkage.rest[self._name])
        speed = (end - self._linkage.rest[self._name]) / STROKE_S
        states = start, self._middle, self._at(end)
        friction = max(state.friction for state in states)
        damping = max(state.damping for state in states)
        strength = 2 * (GRAVITY * start.greatest_weight + friction) + 5 * start.inertia * abs(speed) / STROKE_S
        brake = strength / abs(speed)
        direction = np.sign(speed)
        self._bench.start(start.coordinates, ["contact"])
        self._bench.model.dof_damping[self._bench.dof(self._name)] += brake
        self._bench.push(self._name, (brake + damping) * speed + direction * friction)
        for _ in range(120):
            short = max(0.0, direction * (end - self._bench.run(self._name, STROKE_S / 40)[1][0]))
            if short < self.slack / 4:
                break
        reached = float(end - direction * short)
        bodies = self._bench.deepest_contact()[1]
        text = f"{self._name} moves to {self._text(reached)} of {self._text(end)}"
        text += f", where {bodies} touch" if bodies else ""
        return JointTrial("travel", self._name, end, reached, self.slack, text)

    def has_limit(self, side: int) -> bool:
        return self._joint.limits is not None and self._range[side] == self._joint.limits[side]

    def limit(self, side: int) -> JointTrial:
        state = self._at(self._range[side])
        self._bench.start(state.coordinates)
        beyond = self._strain(state, 2 * side - 1)
        text = f"{self._name} under load passes its {('lower', 'upper')[side]} limit by {self._text(beyond)}"
        return JointTrial("limit", self._name, 0.0, beyond, self.slack, text)

    def latch(self, latch: Latch) -> JointTrial:
        stations = np.linspace(*self._range, 65)
        follower = self._linkage.solve({self._name: stations})[latch.joint]
        order = np.argsort(follower)
        held = float(np.interp(latch.position, follower[order], stations[order]))
        state = self._at(held)
        self._bench.start(state.coordinates)
        self._bench.engage(latch.name)
        moved = abs(self._strain(state, 1 if held < sum(self._range) / 2 else -1))
        text = f"the latch {latch.name} under load gives by {self._text(moved)}"
        return JointTrial("latch", latch.name, 0.0, moved, self.slack, text)

    def passive(self) -> Iterator[JointTrial]:
        """From mid-range: under its own weight, then without it under loads below and above its friction."""
        state = self._middle
        # Near a balance point, the way in which the weight's load changes matters as much as its size.
        loads = [GRAVITY * self._at(state.coordinates[self._name] + side * self._nudge).weight for side in (-1, 1)]
        yield self._passive("its own weight", GRAVITY * state.weight, (loads[0] - loads[1]) / (2 * self._nudge))
        if state.friction:
            yield self._passive("80% of its friction", 0.8 * state.friction)
        yield self._passive("a load above its friction", 2 * state.friction + _moving_load(state, self._nudge))

    def drives(self) -> Iterator[tuple[str, Drive, Mapping[str, float]]]:
        """The drives on this joint and its followers, each with the weights of the coordinates that it acts on."""
        for name in self.moved:
            if (drive := self._linkage.joints[name].drive) and (drive.stiffness or drive.damping):
                yield name, drive, {name: 1.0}
        for tendon in self._linkage.mechanism.tendons:
            drive = tendon.drive
            weights = dict(tendon.joints)
            if drive and (drive.stiffness or drive.damping) and abs(_rate(self._middle, weights)) > 1e-6:
                yield tendon.name, drive, weights

    def drive(self, name: str, drive: Drive, weights: Mapping[str, float]) -> JointTrial:
        """A step in the target, without gravity, friction, limits, saturation or the other drives."""
        by_force = drive.mode == "force"
        # An acceleration drive's gains are per unit of the inertia that it feels at rest, with all else free.
        state = self._middle if by_force else self._at(self._linkage.rest[self._name])
        rate = _rate(state, weights)
        inertia, passive = (state.inertia, state.damping) if by_force else (rate**2, 0.0)
        stiffness = rate**2 * drive.stiffness
        damping = rate**2 * drive.damping + passive
        duration = float(np.clip(_settling_s(inertia, damping, stiffness), 1e-4, 1.0))
        load = self._nudge / float(step_response(inertia, damping, stiffness, 1.0, np.linspace(0, duration, 21)).max())
        bench = self._bench if by_force else self._whole
        length = sum(weights.get(joint, 0.0) * state.coordinates[joint] for joint in bench.saved.joint_names)
        standing = drive.stiffness * (drive.target - length) + drive.damping * drive.target_velocity
        bench.start(state.coordinates, ["actuation"])
        bench.drive_alone(name, (load / rate - standing) / (drive.stiffness or drive.damping), keep_damping=by_force)
        times, positions = bench.run(self._name, duration, 20, FINE_STEPS)
        expected = step_response(inertia, damping, stiffness, load, times)
        actual = positions - state.coordinates[self._name]
        worst = int(np.argmax(np.abs(actual - expected)))
        text = (
            f"{times[worst]:.3g} s after a step in its target, the drive of {name} has moved by "
            f"{self._text(actual[worst])}, where its gains predict {self._text(expected[worst])}"
        )
        return JointTrial("drive", name, float(expected[worst]), float(actual[worst]), self._error * self._nudge, text)

    def _passive(self, cause: str, load: float, gravity_stiffness: float | None = None) -> JointTrial:
        """The trial ends after a small move, and before any swing back, so that friction keeps its direction."""
        state = self._middle
        gravity = gravity_stiffness is not None
        stiffness = gravity_stiffness or 0.0
        excess = np.sign(load) * max(abs(load) - state.friction, 0.0)
        times = np.geomspace(1e-4, min(HOLD_S, 2 * np.sqrt(state.inertia / abs(stiffness or 1e-300))), 100)
        moves = np.abs(step_response(state.inertia, state.damping, stiffness, excess, times))
        duration = float(np.interp(self._nudge, moves, times)) if excess or not state.friction else HOLD_S
        self._bench.start(state.coordinates, ["gravity"] if gravity else [])
        self._bench.push(self._name, 0.0 if gravity else load)
        times, positions = self._bench.run(self._name, duration, 1, FINE_STEPS // 2 if excess else 0)
        expected = float(step_response(state.inertia, state.damping, stiffness, excess, times)[0]) if excess else 0.0
        actual = float(positions[0]) - state.coordinates[self._name]
        text = (
            f"{self._name} moves by {self._text(actual)} in {times[0]:.3g} s under {cause}, "
            f"where its friction and damping predict {self._text(expected)}"
        )
        # MuJoCo's dry friction is a stiff damper, so a joint that is held still creeps a little.
        allowed = self._nudge * (self._error if abs(expected) > self._nudge / 2 else 0.25)
        if not gravity and not excess:
            allowed = max(allowed, CREEP * float(step_response(state.inertia, state.damping, 0.0, load, times)[0]))
        return JointTrial("passive", self._name, expected, actual, allowed, text)

    def _strain(self, state: Reduced, direction: int) -> float:
        """How far twice the weight moves the joint, on top of a load that alone would move it by five slacks."""
        moving = state.friction + _moving_load(state, 5 * self.slack)
        self._bench.push(self._name, direction * (2 * GRAVITY * state.greatest_weight + moving))
        return direction * (float(self._bench.run(self._name, HOLD_S)[1][0]) - state.coordinates[self._name])

    def _text(self, q: float) -> str:
        return coordinate_text(self._joint, q, 2)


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
