"""A mechanism's independent coordinates, and the paths that its bodies take when one of them changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from afb_dag.geometry.meshes import extent, scene_surface
from afb_dag.model.arrays import Floats
from afb_dag.model.joints import Mechanism
from afb_dag.model.scene import Scene
from afb_dag.physics.articulation.kinematics import (
    all_coordinates,
    ancestry,
    body_poses,
    inverse,
    joint_motion,
    moving_joints,
)

CHORD_ERROR_M = 2.5e-5
"""How far the straight line between two steps of a path may leave the true arc."""
LOOP_ERROR_M = 1e-4
"""A loop whose two ends stay farther apart than this cannot close."""
LIMIT_SLACK = 1e-3
"""The share of its range by which a follower may pass a limit, as rounded figures in a source make it do."""
COARSE_STEPS = 16
MOST_STEPS = 2048
DIFFERENCE_STEP = 1e-7
"""In radians or metres. Near the square root of float64's precision, a forward difference errs least."""
NEWTON_STEPS = 20
LONGEST_NEWTON_STEP = 0.3
"""A longer step could jump to another branch of the loop."""
SINGULAR = 1e-6
"""Singular values below this share of the largest are those of redundant constraints, as in a planar loop."""
INDEPENDENT = 1e-3
"""A joint closes a loop only where it has this share of the largest effect, beyond that of those already chosen."""
NO_TRAVEL = 1e-6
"""In radians or metres."""
PROBE_TRAVEL = 1e-3
FOLLOWS = 1e-8
"""A joint follows a driver where a probing move of that shifts it by more than this."""
RANGE_STEPS = 200
"""A driver's reach is found to within one of so many steps."""
CONTINUATION = (0.25, 0.5, 0.75, 1.0)
"""The shares of the way in which a loop is carried from rest, so that it stays on its branch."""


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
        self._chains = {
            body: [joint.name for joint in chain if joint.name in self.joints]
            for body, chain in ancestry(scene, mechanism).items()
        }
        self._passive = self._passive_joints()
        self.drivers = [name for name, joint in self.joints.items() if not joint.mimic and name not in self._passive]
        self._is_coupled = len(self.drivers) < len(self.joints) or bool(mechanism.loops)
        self._start = {name: float(np.clip(0.0, *(self.joints[name].limits or (0, 0)))) for name in self.drivers}
        self._motions: dict[tuple[Leg, int], dict[str, Floats]] = {}
        self._branches: dict[Leg, Floats] = {}
        self.rest = {name: float(q) for name, q in self.solve({}).items()}
        self.rest_poses = body_poses(scene, mechanism, self.rest)

    def solve(self, q: Mapping[str, Floats | float], guess: Floats | None = None) -> dict[str, Floats]:
        """Every coordinate, given those of the drivers that are not at rest. Newton's method closes the loops."""
        given = {**self._start, **q}
        shape = np.broadcast_shapes(*(np.shape(values) for values in given.values()))
        closing = np.zeros((*shape, len(self._passive))) if guess is None else guess
        for _ in range(NEWTON_STEPS if self._passive else 0):
            gaps, slopes = self._loop_gaps(given, self._passive, closing)
            step = np.clip(
                np.linalg.pinv(slopes, rcond=SINGULAR) @ gaps[..., None], -LONGEST_NEWTON_STEP, LONGEST_NEWTON_STEP
            )[..., 0]
            closing = closing - step
            if np.abs(step).max() < NO_TRAVEL:
                break
        given |= dict(zip(self._passive, np.moveaxis(closing, -1, 0), strict=True))
        return {name: np.broadcast_to(values, shape) for name, values in all_coordinates(self.mechanism, given).items()}

    def solve_poses(self, poses: Floats) -> dict[str, Floats]:
        """Every coordinate, where the last axis of `poses` goes by driver. Each loop is closed once for all alike."""
        given = dict(zip(self.drivers, np.moveaxis(poses, -1, 0), strict=True))
        leaders = [name for name in self.drivers if not set(self.moved[name]).isdisjoint(self._passive)]
        if not leaders:
            return self.solve(given)
        rows = np.column_stack([given[name].ravel() for name in leaders])
        distinct, row = np.unique(rows, axis=0, return_inverse=True)
        closed = self.solve(dict(zip(leaders, distinct.T, strict=True)))
        given |= {name: closed[name][row].reshape(poses.shape[:-1]) for name in self._passive}
        return all_coordinates(self.mechanism, given)

    def coordinates(self, leg: Leg, steps: int) -> dict[str, Floats]:
        """The coordinates at `steps + 1` even stations, of at least those joints that leave rest.

        Loops stay on the branch that they start on.
        """
        stations = np.linspace(self.rest[leg.joint], leg.end, steps + 1)
        if not (self._is_coupled or leg.others):
            return {leg.joint: stations}
        guess = None
        if self._passive:
            coarse = self._branch(leg)
            shares = np.linspace(0, 1, steps + 1)
            coarse_shares = np.linspace(0, 1, len(coarse))
            guess = np.column_stack([np.interp(shares, coarse_shares, column) for column in coarse.T])
        return self.solve({**dict(leg.others), leg.joint: stations}, guess)

    def carry(self, leg: Leg, steps: int, body: str) -> Floats:
        """At each station, the transform that takes the body from where it is at rest, in the item's frame."""
        motions = self._joint_motions(leg, steps)
        along = (motions[name] for name in self._chains[body] if name in motions)
        return np.asarray(reduce(np.matmul, along, np.broadcast_to(np.eye(4), (steps + 1, 4, 4))))

    def pose(self, leg: Leg, steps: int, body: str) -> Floats:
        """`item_from_body` at each station."""
        return self.carry(leg, steps, body) @ self.rest_poses[body]

    def _joint_motions(self, leg: Leg, steps: int) -> dict[str, Floats]:
        """Each joint's motion about its line at rest. Only those that leave rest are given, so the others cost none."""
        if (leg, steps) not in self._motions:
            q = self.coordinates(leg, steps)
            motions = self._motions[leg, steps] = {}
            for name in {name for driver in (leg.joint, *dict(leg.others)) for name in self.moved[driver]}:
                joint = self.joints[name]
                item_from_joint = self.rest_poses[joint.child] @ joint.child_from_joint
                motions[name] = (
                    item_from_joint @ joint_motion(joint, q[name] - self.rest[name]) @ inverse(item_from_joint)
                )
        return self._motions[leg, steps]

    def at_rest(self, still: str, moving: str) -> Floats:
        """`still_from_moving`, rounded like a path."""
        return np.asarray(np.round(np.linalg.solve(self.rest_poses[still], self.rest_poses[moving]), 10) + 0.0)

    def relative_path(
        self, leg: Leg, still: str, moving: str, corners: Floats, chord_m: float = CHORD_ERROR_M
    ) -> Floats:
        """`still_from_moving` along the leg, in steps so short that the moving body's `corners` go nearly straight."""

        def path(steps: int) -> Floats:
            poses = [self.pose(leg, steps, body) for body in (still, moving)]
            # Rounding keeps the path, and so the cache key, the same when both bodies are carried elsewhere.
            return np.asarray(np.round(np.linalg.solve(*poses), 10) + 0.0)

        coarse = path(COARSE_STEPS)
        bends = np.diff(coarse, 2, axis=0)
        sag = np.linalg.norm(bends[:, :3, :3] @ corners.T + bends[:, :3, 3:], axis=1).max() / 8
        doublings = int(np.ceil(np.log2(max(sag / chord_m, 1.0)) / 2))
        return path(min(COARSE_STEPS << doublings, MOST_STEPS)) if doublings else coarse

    def declared_range(self, driver: str) -> tuple[float, float]:
        """The limits. Without them, half a turn or the item's size either way; beyond a full turn poses repeat."""
        joint = self.joints[driver]
        rest = self.rest[driver]
        if joint.kind == "prismatic":
            if joint.limits:
                return joint.limits
            size = float(extent(scene_surface(self.scene).vertices).max())
            return -size, size
        lower, upper = joint.limits or (-np.pi, np.pi)
        return max(lower, rest - 2 * np.pi), min(upper, rest + 2 * np.pi)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """How far each driver gets before a follower meets its limit or a loop cannot close."""
        ends = {name: [self._reach(Leg(name, end)) for end in self.declared_range(name)] for name in self.drivers}
        return {name: (lower, upper) for name, (lower, upper) in ends.items()}

    def legs(self, driver: str) -> list[Leg]:
        return [Leg(driver, end) for end in reversed(self.ranges[driver]) if abs(end - self.rest[driver]) > NO_TRAVEL]

    @cached_property
    def moved(self) -> dict[str, list[str]]:
        """For each driver, the joints that move with it, itself included."""
        if not self._is_coupled:
            return {name: [name] for name in self.drivers}
        nudged = {
            name: self.solve({name: self.rest[name] + np.array([-PROBE_TRAVEL, PROBE_TRAVEL])}) for name in self.drivers
        }
        return {
            name: [other for other, q in nudged[name].items() if np.abs(q - self.rest[other]).max() > FOLLOWS]
            for name in nudged
        }

    @cached_property
    def carried(self) -> dict[str, list[str]]:
        """For each driver, the bodies that it moves."""
        return {
            driver: [body for body, chain in self._chains.items() if not set(moved).isdisjoint(chain)]
            for driver, moved in self.moved.items()
        }

    def joints_between(self, first: str | None, second: str) -> set[str]:
        return set(self._chains[first] if first else ()) ^ set(self._chains[second])

    def drivers_between(self, first: str | None, second: str) -> list[str]:
        """The drivers that move one body against the other. None is the world."""
        between = self.joints_between(first, second)
        return [name for name in self.drivers if between.intersection(self.moved[name])]

    def _reach(self, leg: Leg) -> float:
        if len(self.moved[leg.joint]) == 1 and not self.mechanism.loops:
            return leg.end
        q = self.coordinates(leg, RANGE_STEPS)
        blocked = np.zeros(RANGE_STEPS + 1, dtype=bool)
        if self.mechanism.loops:
            blocked |= np.abs(self._loop_gaps(q, [], np.empty((RANGE_STEPS + 1, 0)))[0]).max(axis=-1) > LOOP_ERROR_M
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
            closing = np.tile([self.rest[name] for name in self._passive], (COARSE_STEPS + 1, 1))
            for share in CONTINUATION:
                solved = self.solve({name: self.rest[name] + share * way for name, way in strides.items()}, closing)
                closing = np.column_stack([solved[name] for name in self._passive])
            self._branches[leg] = closing
        return self._branches[leg]

    def _passive_joints(self) -> list[str]:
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
            if np.linalg.matrix_rank(slopes[:, [*chosen, column]], tol=INDEPENDENT * np.abs(slopes).max()) > len(
                chosen
            ):
                chosen.append(column)
        return [free[column] for column in chosen]

    @cached_property
    def _in_loops(self) -> Mechanism:
        """Only the joints around the loops. Those that carry a whole loop do not open it."""
        chains = ancestry(self.scene, self.mechanism)
        around = [set(chains[one.bodies[0]]) ^ set(chains[one.bodies[1]]) for one in self.mechanism.loops]
        return Mechanism(tuple(joint for joint in self.mechanism.joints if any(joint in some for some in around)))

    def _loop_gaps(self, q: Mapping[str, Floats | float], names: list[str], values: Floats) -> tuple[Floats, Floats]:
        """The vectors between the two ends of every loop, and their derivatives by the named coordinates."""
        trials = values[..., None, :] + DIFFERENCE_STEP * np.eye(len(names) + 1, len(names), -1)
        batch = {name: np.asarray(given)[..., None] for name, given in q.items()}
        every = all_coordinates(self.mechanism, batch | dict(zip(names, np.moveaxis(trials, -1, 0), strict=True)))
        poses = body_poses(self.scene, self._in_loops, every)
        at_rest = {body.name: body.item_from_body for body in self.scene.bodies}
        ends = [
            [(poses[body] @ np.linalg.solve(at_rest[body], [*loop.anchor_m, 1.0]))[..., :3] for body in loop.bodies]
            for loop in self.mechanism.loops
        ]
        shape = np.broadcast_shapes(trials.shape[:-1], *(values.shape for values in every.values()))
        gaps = np.concatenate([np.broadcast_to(first - second, (*shape, 3)) for first, second in ends], axis=-1)
        return gaps[..., 0, :], np.swapaxes(gaps[..., 1:, :] - gaps[..., :1, :], -1, -2) / DIFFERENCE_STEP
