"""Which bodies come near each other while one joint moves, from boxes alone. Only those are swept."""

from collections.abc import Mapping

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats
from afb_dag.physics.articulation.contact_filter import Pair
from afb_dag.physics.articulation.linkage import COARSE_STEPS, Leg, Linkage


class BroadPhase:
    """`corners` are those of each body's box in its own frame. Pairs name their bodies in that order.

    Each box is padded by `margin`, as a share of its longest side.
    """

    def __init__(self, linkage: Linkage, corners: Mapping[str, Floats], margin: float) -> None:
        self._linkage = linkage
        self._names = list(corners)
        self._order = {name: index for index, name in enumerate(corners)}
        self._corners = {name: transform_points(linkage.rest_poses[name], box) for name, box in corners.items()}
        self._pads = {name: margin * float(np.ptp(box, axis=0).max()) for name, box in corners.items()}
        self._at_rest = np.array([self._boxes(name, np.tile(np.eye(4), (3, 1, 1)))[:, :1] for name in corners])

    def at_rest(self) -> list[Pair]:
        meets = _meet(self._at_rest[:, None], self._at_rest)[..., 0]
        return [(self._names[one], self._names[other]) for one, other in np.argwhere(np.triu(meets, 1))]

    def along(self, leg: Leg) -> dict[Pair, float]:
        """The pairs that come near, of which the leg moves a body. With each, a share of the leg that is clear."""
        moved = [self._order[name] for name in self._linkage.carried[leg.joint] if name in self._order]
        boxes = np.repeat(self._at_rest, COARSE_STEPS, axis=2)
        for index in moved:
            boxes[index] = self._step_boxes(self._names[index], leg)
        meets = _meet(boxes[moved, None], boxes)
        return {
            (self._names[min(moved[row], other)], self._names[max(moved[row], other)]): meets[row, other].argmax()
            / COARSE_STEPS
            for row, other in np.argwhere(meets.any(axis=2))
            if moved[row] != other
        }

    def come_near(self, pair: Pair, leg: Leg) -> bool:
        return bool(_meet(self._step_boxes(pair[0], leg), self._step_boxes(pair[1], leg)).any())

    def reach(self, body: str, legs: list[Leg]) -> Floats:
        """The low and high corner of a box around the body, wherever these legs take it."""
        boxes = np.hstack([self._at_rest[self._order[body]], *(self._step_boxes(body, leg) for leg in legs)])
        return np.array([boxes[0].min(axis=0), boxes[1].max(axis=0)])

    def _step_boxes(self, body: str, leg: Leg) -> Floats:
        return self._boxes(body, self._linkage.carry(leg, COARSE_STEPS, body))

    def _boxes(self, body: str, carry: Floats) -> Floats:
        """The low and high corners of a box around each step, padded for the arc and for the collider."""
        corners = carry[:, :3, :3] @ self._corners[body].T + carry[:, :3, 3:]
        pad = self._pads[body] + np.abs(np.diff(corners, 2, axis=0)).max() / 4
        steps = np.concatenate([corners[1:], corners[:-1]], axis=2)
        return np.array([steps.min(axis=2) - pad, steps.max(axis=2) + pad])


def _meet(first: Floats, second: Floats) -> Floats:
    """Each ends in (low and high, step, 3). Boxes of the same step are compared."""
    apart = np.maximum(first[..., 0, :, :] - second[..., 1, :, :], second[..., 0, :, :] - first[..., 1, :, :])
    return np.asarray((apart <= 0).all(axis=-1))
