"""For each joint, the pose in which it has most to hold, searched over the whole of the joint space.

Against any one hinge, a joint's load from gravity is a single sine wave, and against a slide it is a line. A coarse
scan of each coordinate in turn therefore finds the peak along it, and the scans narrow as they are repeated.
"""

from collections.abc import Mapping

import numpy as np

from afb_dag.model.arrays import Floats, Ints
from afb_dag.model.joints import Drive
from afb_dag.model.mass import Inertial
from afb_dag.physics.articulation.dynamics import DIFFERENCE_STEP
from afb_dag.physics.articulation.kinematics import body_poses
from afb_dag.physics.articulation.linkage import Linkage

STARTS = 3
"""The search climbs from so many of the given poses, for each joint and each sense of its load."""
STATIONS = 9
WIDTHS = (1.0, 1.0, 0.25, 0.06)
"""The share of its range that each round scans of a coordinate. The last misses a peak's load by under 0.05%."""


class HoldingLoads:
    """What gravity and the joints' `springs` put on the independent joints, with the base held."""

    def __init__(
        self, linkage: Linkage, inertials: Mapping[str, Inertial], springs: Mapping[str, Drive], gravity: float
    ) -> None:
        self._linkage = linkage
        self._inertials = inertials
        self._springs = springs
        self._gravity = gravity

    def hardest(self, poses: Floats) -> tuple[Floats, Floats]:
        """A pose for each independent joint, and the size of its load there. The search starts among `poses`."""
        linkage = self._linkage
        count = len(linkage.drivers)
        sampled = np.array([self.at(poses, np.array([joint])) for joint in range(count)])
        order = np.argsort(sampled, axis=1, kind="stable")
        climbers = poses[np.hstack([order[:, :STARTS], order[:, -STARTS:]]).ravel()]
        joints = np.repeat(np.arange(count), 2 * STARTS)
        senses = np.tile(np.repeat([-1.0, 1.0], STARTS), count)
        carried = [set(linkage.carried[name]) for name in linkage.drivers]
        for width in WIDTHS:
            for column in range(count):
                rows = np.flatnonzero([not carried[column].isdisjoint(carried[joint]) for joint in joints])
                climbers[rows] = self._climbed(climbers[rows], joints[rows], senses[rows], column, width)
        loads = np.abs(self.at(climbers, joints)).reshape(count, -1)
        return climbers.reshape(count, -1, count)[np.arange(count), loads.argmax(axis=1)], loads.max(axis=1)

    def at(self, poses: Floats, joints: Ints) -> Floats:
        """The load on one joint in each pose, as the slope of the potential energy."""
        linkage = self._linkage
        step = DIFFERENCE_STEP * np.eye(len(linkage.drivers))[joints]
        q = linkage.solve_poses(np.array([poses - step, poses + step]))
        placed = body_poses(linkage.scene, linkage.mechanism, q)
        energy = sum(
            self._gravity * body.mass_kg * placed[name][..., 2, :] @ [*body.centre_m, 1.0]
            for name, body in self._inertials.items()
        )
        energy += sum(spring.stiffness * (q[name] - spring.target) ** 2 / 2 for name, spring in self._springs.items())
        return np.asarray(-np.diff(energy, axis=0)[0] / (2 * DIFFERENCE_STEP))

    def _climbed(self, poses: Floats, joints: Ints, senses: Floats, column: int, width: float) -> Floats:
        """Each pose with one coordinate moved to the best of some stations, unless it is best where it is."""
        lower, upper = self._linkage.ranges[self._linkage.drivers[column]]
        span = width * (upper - lower)
        first = np.clip(poses[:, column] - span / 2, lower, max(lower, upper - span))
        trials = np.repeat(poses[None], STATIONS + 1, axis=0)
        trials[1:, :, column] = first + np.linspace(0, span, STATIONS)[:, None]
        return trials[(senses * self.at(trials, joints)).argmax(axis=0), np.arange(len(poses))]
