"""What a scenario returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import mujoco
import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.measure import Measure


@dataclass(frozen=True, eq=False)
class Motion:
    """Samples of a run: `poses` is (samples, bodies, 4, 4), each body's `world_from_body` by its id in `model`."""

    model: mujoco.MjModel
    times_s: Floats
    poses: Floats
    qpos: Floats
    qvel: Floats
    energy_j: Floats


@dataclass(frozen=True, eq=False)
class Trial:
    """One run of a scenario. `columns` are its trajectory, by time; `fault` is a failure that no measure shows.

    `view` is the direction from the item to the filmstrip's camera.
    """

    measures: tuple[Measure, ...] = ()
    motion: Motion | None = None
    columns: Mapping[str, Floats] = field(default_factory=dict)
    note: str = ""
    fault: str = ""
    place: str = ""
    engine_failed: bool = False
    view: tuple[float, float, float] = (0.55, -1.35, 0.6)

    @property
    def passed(self) -> bool:
        return not self.fault and all(measure.passed for measure in self.measures)

    def measured(self, quantity: str) -> float:
        return next(measure.measured for measure in self.measures if measure.quantity == quantity)


FIXED = Trial(fault="The item is fixed to the world; `base: floating` frees it.")


def turn_deg(rotations: Floats) -> Floats:
    """The angle of each rotation; (4, 4) frames will do."""
    cosine = (np.trace(rotations[..., :3, :3], axis1=-2, axis2=-1) - 1) / 2
    return np.asarray(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def carried(frames: Floats, point: Floats) -> Floats:
    """Where each of the (n, 4, 4) frames takes one point."""
    return np.asarray(frames[:, :3, :3] @ point + frames[:, :3, 3])
