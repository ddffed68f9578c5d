"""Drop: the item does not pass through what it lands on, and gains no energy from the impact."""

import numpy as np

from afb_dag.model.measure import Measure
from afb_dag.model.settings.tasks import DropSetup
from afb_dag.simulation.engine import GRAVITY, resting_depth_m
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.trials import Trial, carried


def drop(rig: Rig, setup: DropSetup, duration_s: float | None = None) -> Trial:
    """Contacts have a time scale of their own, so the height does not grow with the item."""
    subject = rig.subject
    height = setup.height_mm / 1e3
    fall_s = np.sqrt(2 * height / GRAVITY)
    rig.put_down(subject.resting.home.world_from_item, height)
    recovery_s = max(0.1, 12 * subject.runtime.contact_time_constant_s)
    rig.run(duration_s or 2 * fall_s + recovery_s, 0.004)
    motion = rig.motion()
    frames = rig.world_from_item(motion)
    centre_z = carried(frames, subject.inertial.centre_m)[:, 2]
    heights = centre_z - centre_z[0] + height

    last = frames[-len(frames) // 8 :]
    sunk = -((last[:, 2, :3] @ rig.collider.vertices.T).min(axis=1) + last[:, 2, 3]).max()
    energy = 1 + (motion.energy_j - motion.energy_j[0]) / (rig.model.body_subtreemass[rig.root] * GRAVITY * height)
    rising = np.flatnonzero(np.diff(heights) > 0)
    rebound = max(heights[rising[0] :].max(), 0.0) if len(rising) else 0.0
    measures = (
        Measure("energy_gain", max(energy.max() - 1, 0.0), 0.0, subject.limits.energy_gain),
        Measure("sunk_mm", 1e3 * max(sunk, 0.0), 0.0, 1e3 * (height / 4 + resting_depth_m(subject.runtime))),
        Measure("rebound_mm", 1e3 * rebound, 1e3 * height * subject.restitution**2),
    )
    note = "MuJoCo has no restitution coefficient, so the rebound is measured but not judged."
    return Trial(measures, motion, {"height_mm": 1e3 * heights, "energy": energy}, note)
