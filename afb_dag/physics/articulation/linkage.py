"""A mechanism's independent coordinates, and the paths that its bodies take when one of them changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afb_dag.geometry.meshes import extent, scene_surface
from afb_dag.model.arrays import Floats
from afb_dag.model.joints import Mechanism
from afb_dag.model.scene import Scene
from afb_dag.physics.articulation.kinematics import all_coordinates, ancestry, body_poses, moving_joints

CHORD_ERROR_M = 2.5e-5
"""How far the straight line between two steps of a path may leave the true arc."""
LOOP_ERROR_M = 1e-4
LIMIT_SLACK = 1e-3
"""The share of its range by which a follower may pass a limit, as rounded figures in a source make it do."""
COARSE_STEPS = 16
MOST_STEPS = 2048


@dataclass(frozen=True)
class Leg:
    """One independent `joint` runs from rest to `end`. The others stay at rest, or where `others` puts them."""

    joint: str
    end: float
    others: tuple[tuple[str, float], ...] = ()


class Linkage:
    """A mechanism that meets the contract. Mimic joints and closed loops follow its `drivers`."""

    def __init__(self, scene: Scene, mechanism: Mechanism) -> None:
        self.scene = scene
        self.mechanism = mechanism
        self.joints = {joint.name: joint for joint in moving_joints(mechanism)}
        self._chains = {body: {joint.name for joint in chain} for body, chain in ancestry(scene, mechanism).items()}
        self._closers = self._loop_closers()
        self.drivers = [name for name, joint in self.joints.items() if not joint.mimic and name not in self._closers]
        self._start = {name: float(np.clip(0.0, *(self.joints[name].limits or (0, 0)))) for name in self.drivers}
        self._poses: dict[tuple[Leg, int], dict[str, Floats]] = {}
        self._branches: dict[Leg, Floats] = {}
        self.rest = {name: float(q) for name, q in self.solve({}).items()}

    def solve(self, q: Mapping[str, Floats | float], guess: Floats | None = None) -> dict[str, Floats]:
        """Every coordinate, given those of the drivers that are not at rest. Newton's method closes the loops."""
        given = {**self._start, **q}
        shape = np.broadcast_shapes(*(np.shape(values) for values in given.values()))
        closing = np.zeros((*shape, len(self._closers))) if guess is None else guess
        for _ in range(20 if self._closers else 0):
            gaps, slopes = self._loop_gaps(given, self._closers, closing)
            step = np.clip(np.linalg.pinv(slopes, rcond=1e-6) @ gaps[..., None], -0.3, 0.3)[..., 0]
            closing = closing - step
            if np.abs(step).max() < 1e-6:
                break
        given |= dict(zip(self._closers, np.moveaxis(closing, -1, 0), strict=True))
        return {name: np.broadcast_to(values, shape) for name, values in all_coordinates(self.mechanism, given).items()}

    def coordinates(self, leg: Leg, steps: int) -> dict[str, Floats]:
        """Every joint's coordinate at `steps + 1` even stations. Loops stay on the branch that they start on."""
        stations = np.linspace(self.rest[leg.joint], leg.end, steps + 1)
        guess = None
        if self._closers:
            coarse = self._branch(leg)
            shares = np.linspace(0, 1, steps + 1), np.linspace(0, 1, len(coarse))
            guess = np.column_stack([np.interp(*shares, column) for column in coarse.T])
        return self.solve({**dict(leg.others), leg.joint: stations}, guess)

    def poses(self, leg: Leg, steps: int) -> dict[str, Floats]:
        if (leg, steps) not in self._poses:
            self._poses[leg, steps] = body_poses(self.scene, self.mechanism, self.coordinates(leg, steps))
        return self._poses[leg, steps]

    def relative_path(self, leg: Leg, still: str, moving: str, corners: Floats) -> Floats:
        """`still_from_moving` along the leg, in steps so short that the moving body's `corners` go nearly straight."""

        def path(steps: int) -> Floats:
            poses = self.poses(leg, steps)
            # Rounding keeps the path, and so the cache key, the same when both bodies are carried elsewhere.
            return np.asarray(np.round(np.linalg.solve(poses[still], poses[moving]), 10) + 0.0)

        coarse = path(COARSE_STEPS)
        bends = np.diff(coarse, 2, axis=0)
        sag = np.linalg.norm(bends[:, :3, :3] @ corners.T + bends[:, :3, 3:], axis=1).max() / 8
        doublings = int(np.ceil(np.log2(max(sag / CHORD_ERROR_M, 1.0)) / 2))
        return path(min(COARSE_STEPS << doublings, MOST_STEPS)) if doublings else coarse

    def declared_range(self, driver: str) -> tuple[float, float]:
        """The limits. Without them, half a turn or the item's size either way; beyond a full turn poses repeat."""
        joint = self.joints[driver]
        rest = self.rest[driver]
        if joint.kind == "prismatic":
            return joint.limits or (-(size := float(extent(scene_surface(self.scene).vertices).max())), size)
        lower, upper = joint.limits or (-np.pi, np.pi)
        return max(lower, rest - 2 * np.pi), min(upper, rest + 2 * np.pi)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """How far each driver gets before a follower meets its limit or a loop cannot close."""
        ends = {name: [self._reach(Leg(name, end)) for end in self.declared_range(name)] for name in self.drivers}
        return {name: (lower, upper) for name, (lower, upper) in ends.items()}

    def legs(self, driver: str) -> list[Leg]:
        return [Leg(driver, end) for end in reversed(self.ranges[driver]) if abs(end - self.rest[driver]) > 1e-6]

    @cached_property
    def moved(self) -> dict[str, list[str]]:
        """For each driver, the joints that move with it, itself included."""
        nudged = {name: self.solve({name: self.rest[name] + np.array([-1e-3, 1e-3])}) for name in self.drivers}
        return {
            name: [other for other, q in nudged[name].items() if np.abs(q - self.rest[other]).max() > 1e-8]
            for name in nudged
        }

    def joints_between(self, first: str | None, second: str) -> set[str]:
        return ((self._chains[first] if first else set()) ^ self._chains[second]) & self.joints.keys()

    def drivers_between(self, first: str | None, second: str) -> list[str]:
        """The drivers that move one body against the other. None is the world."""
        between = self.joints_between(first, second)
        return [name for name in self.drivers if between.intersection(self.moved[name])]

    def _reach(self, leg: Leg) -> float:
        if len(self.moved[leg.joint]) == 1 and not self.mechanism.loops:
            return leg.end
        q = self.coordinates(leg, 200)
        blocked = np.zeros(201, dtype=bool)
        if self.mechanism.loops:
            blocked |= np.abs(self._loop_gaps(q, [], np.empty((201, 0)))[0]).max(axis=-1) > LOOP_ERROR_M
        for name in self.moved[leg.joint]:
            if limits := self.joints[name].limits:
                slack = LIMIT_SLACK * (limits[1] - limits[0])
                blocked |= (q[name] < limits[0] - slack) | (q[name] > limits[1] + slack)
        return float(q[leg.joint][max(int(np.argmax(blocked)) - 1, 0)]) if blocked.any() else leg.end

    def _branch(self, leg: Leg) -> Floats:
        """The closing joints at coarse stations of a leg, each reached from rest in a few strides."""
        if leg not in self._branches:
            strides: dict[str, Floats | float] = {name: q - self.rest[name] for name, q in leg.others}
            strides[leg.joint] = np.linspace(0, leg.end - self.rest[leg.joint], COARSE_STEPS + 1)
            closing = np.tile([self.rest[name] for name in self._closers], (COARSE_STEPS + 1, 1))
            for share in (0.25, 0.5, 0.75, 1.0):
                solved = self.solve({name: self.rest[name] + share * way for name, way in strides.items()}, closing)
                closing = np.column_stack([solved[name] for name in self._closers])
            self._branches[leg] = closing
        return self._branches[leg]

    def _loop_closers(self) -> list[str]:
        """As many joints as the loops have independent constraints. Driven and mimicked joints are the last choice."""
        if not self.mechanism.loops:
            return []
        active = {name for tendon in self.mechanism.tendons for name, _ in tendon.joints}
        active |= {joint.mimic.joint for joint in self.joints.values() if joint.mimic}
        free = [name for name, joint in reversed(self.joints.items()) if not joint.mimic]
        free.sort(key=lambda name: (name in active, self.joints[name].drive is not None))
        slopes = self._loop_gaps({}, free, np.zeros(len(free)))[1]
        chosen: list[int] = []
        for column in range(len(free)):
            if np.linalg.matrix_rank(slopes[:, [*chosen, column]], tol=1e-3 * np.abs(slopes).max()) > len(chosen):
                chosen.append(column)
        return [free[column] for column in chosen]

    def _loop_gaps(self, q: Mapping[str, Floats | float], names: list[str], values: Floats) -> tuple[Floats, Floats]:
        """The vectors between the two ends of every loop, and their derivatives by the named coordinates."""
        nudge = 1e-7
        trials = values[..., None, :] + nudge * np.eye(len(names) + 1, len(names), -1)
        batch = {name: np.asarray(given)[..., None] for name, given in q.items()}
        poses = body_poses(
            self.scene, self.mechanism, batch | dict(zip(names, np.moveaxis(trials, -1, 0), strict=True))
        )
        at_rest = {body.name: body.item_from_body for body in self.scene.bodies}
        ends = [
            [(poses[body] @ np.linalg.solve(at_rest[body], [*loop.anchor_m, 1.0]))[..., :3] for body in loop.bodies]
            for loop in self.mechanism.loops
        ]
        gaps = np.concatenate([first - second for first, second in ends], axis=-1)
        return gaps[..., 0, :], np.swapaxes(gaps[..., 1:, :] - gaps[..., :1, :], -1, -2) / nudge
