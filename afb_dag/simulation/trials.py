"""What a scenario returns, and how it is run and repeated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.measure import Measure
from afb_dag.model.settings.tasks import ScenarioLimits
from afb_dag.simulation.engine import EngineError
from afb_dag.simulation.world import World

SAMPLE_S = 0.02
FINE_SAMPLE_S = 0.01
"""The intervals between a trajectory's samples: for runs of a second or so, and for shorter ones."""
_THRESHOLDS = {
    "penetration_mm": ("gap_mm",),
    "tilt_deg": ("tilt_deg", "gap_mm"),
    "drift_mm": ("drift_mm", "tilt_deg", "gap_mm"),
    "friction": ("friction_error",),
    "static_friction": ("friction_error",),
    "restitution": ("restitution_error",),
    "slip_mm": ("slip_mm",),
    "turn_deg": ("turn_deg",),
    "opened_share": ("opened_share",),
}
"""The keys of `acceptance.scenarios` that a measure's limit follows from, for the runs that need no task."""


@dataclass(frozen=True, eq=False)
class Motion:
    """Samples of a run: `poses` is (samples, bodies, 4, 4), each body's `world_from_body` by its index in `world`."""

    world: World
    times_s: Floats
    poses: Floats
    qpos: Floats


@dataclass(frozen=True, eq=False)
class Trial:
    """One run of a scenario. `columns` are its trajectory, by time; `fault` is a failure that no measure shows.

    `camera_direction` points from the item to the filmstrip's camera.
    """

    measures: tuple[Measure, ...] = ()
    motion: Motion | None = None
    columns: Mapping[str, Floats] = field(default_factory=dict)
    note: str = ""
    fault: str = ""
    place: str = ""
    engine_failed: bool = False
    camera_direction: tuple[float, float, float] = (0.55, -1.35, 0.6)

    @property
    def failures(self) -> list[Measure]:
        return [measure for measure in self.measures if not measure.passed]

    @property
    def passed(self) -> bool:
        return not self.fault and not self.failures

    def breaks_stated(self, limits: ScenarioLimits) -> bool:
        """Whether it failed a threshold that the user set, and not only a default."""
        stated = limits.model_dump(exclude_unset=True, exclude_none=True)
        return any(key in stated for measure in self.failures for key in _THRESHOLDS.get(measure.quantity, ()))

    def measured(self, quantity: str) -> float:
        return next(measure.measured for measure in self.measures if measure.quantity == quantity)


FIXED = Trial(fault="The item is fixed to the world; `base: floating` frees it.")


def turn_deg(rotations: Floats) -> Floats:
    """The angle of each rotation; (4, 4) frames will do."""
    cosine = (np.trace(rotations[..., :3, :3], axis1=-2, axis2=-1) - 1) / 2
    return np.asarray(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def point_track(frames: Floats, point: Floats) -> Floats:
    """Where each of the (n, 4, 4) frames takes one point."""
    return np.asarray(frames[:, :3, :3] @ point + frames[:, :3, 3])


def attempt(run: Callable[[], Trial]) -> Trial:
    """An engine warning fails the run, and no other."""
    try:
        return run()
    except EngineError as error:
        return Trial(fault=error.finding.message, engine_failed=True)


def repeats(first: Trial, run: Callable[[], Trial]) -> bool:
    """Whether a second run goes through the same states, bit for bit."""
    second = attempt(run)
    if first.motion is None or second.motion is None:
        return first.fault == second.fault
    return first.motion.qpos.tobytes() == second.motion.qpos.tobytes()


def shortfall(trial: Trial) -> str:
    """Why a trial failed, as a sentence."""
    if trial.fault:
        return trial.fault
    worst = trial.failures[0]
    return f"It measured {worst.quantity} = {worst.measured:.4g}, where {worst.allowed} is allowed."
