"""The roll: a round item runs down a gentle slope nearly as far as its true shape would."""

from dataclasses import replace

import numpy as np

from afb_dag.geometry.frames import frame, rotation_about, rotation_with_z, unit
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.model.arrays import Floats
from afb_dag.model.measure import Measure
from afb_dag.model.shapes import Primitive
from afb_dag.physics.collision.features.rounds import BALANCE, Roller, find_roller
from afb_dag.physics.collision.proof.reference import build_reference, welded
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.specimen import Assembly, Specimen
from afb_dag.simulation.trials import SAMPLE_S, Trial, point_track

SLOPE_RAD = np.radians(3.0)
LEAST_TRAVEL = 0.7
"""The share of the true shape's travel that the collider must make."""
_DURATION_S = 2.0
"""A collider with corners starts as briskly as the true shape, and falls behind within this time."""
_SMALLEST_RIM_M = 0.028
"""A rim of hulls with a smaller radius loses too much speed at its corners to be sure of that share."""
_ON_AXIS_M = 1e-9
"""A centre of mass this near to the axis is on it, and its direction is only rounding."""
_DOWNHILL = np.array([1.0, 0.0, 0.0])


def assembly_roller(assembly: Assembly) -> Roller | None:
    """In the item's frame, if the assembly is one loose, round body."""
    if assembly.fixed or len(assembly.surfaces) > 1:
        return None
    reference = build_reference(welded(assembly.surface))
    if (roller := find_roller(reference)) is None:
        return None
    size = reference.scaling.size
    ends = roller.ends[0] * size, roller.ends[1] * size
    return Roller(reference.scaling.body(roller.centre), roller.radius * size, roller.axis, ends)


def roll(rig: Rig, roller: Roller) -> Trial:
    """Gravity is tilted, and the pictures are turned to match. The heavy side starts on top, where it only helps."""
    specimen = rig.specimen
    inertial = specimen.inertial
    arm = inertial.centre_m - roller.centre
    axis = rotation_with_z(arm if arm.any() else DOWN)[:, 0] if roller.is_ball else roller.axis
    along = float(arm @ axis)
    offset = arm - along * axis
    moment = axis @ inertial.inertia_kg_m2 @ axis
    acceleration = GRAVITY * np.sin(SLOPE_RAD) / (1 + moment / (inertial.mass_kg * roller.radius**2))

    rig.put_down(_lying(roller.centre, axis, offset))
    with rig.gravity(GRAVITY * (np.cos(SLOPE_RAD) * DOWN + np.sin(SLOPE_RAD) * _DOWNHILL)):
        rig.run(_DURATION_S, SAMPLE_S)
    motion = rig.motion()
    track = point_track(rig.world_from_item(motion), roller.centre)
    travel = np.linalg.norm(track[:, :2] - track[0, :2], axis=1)
    predicted = acceleration * motion.times_s**2 / 2

    note = _why_not_judged(specimen, roller, along, float(np.linalg.norm(offset)))
    share = Measure("travel_share", travel[-1] / predicted[-1], 1.0, None if note else LEAST_TRAVEL, "at_least")
    slope = frame(rotation_about(np.cross(_DOWNHILL, DOWN), SLOPE_RAD))
    columns = {"travel_mm": 1e3 * travel, "predicted_travel_mm": 1e3 * predicted}
    return Trial((share,), replace(motion, poses=slope @ motion.poses), columns, note)


def _why_not_judged(specimen: Specimen, roller: Roller, along_m: float, across_m: float) -> str:
    """Empty where a short travel is a fault of the item. The distances are those of its centre of mass."""
    (collider,) = (specimen.physics.colliders[body] for body in specimen.assembly.surfaces)
    on_rim = not any(isinstance(shape, Primitive) and shape.kind != "box" for shape in collider.shapes)
    if across_m > BALANCE * roller.radius or not (roller.is_ball or roller.ends[0] < along_m < roller.ends[1]):
        reason = "Its centre of mass is off its middle"
    elif not collider.keeps_every_feature:
        reason = "The collider was not made to roll"
    elif on_rim and roller.radius < _SMALLEST_RIM_M:
        reason = "No round shape fits in so small a hollow body, and the corners of its rim brake it"
    elif specimen.other_engine and not roller.is_ball:
        reason = "This engine may give a cylinder corners of its own"
    else:
        return ""
    return f"{reason}, so the travel is not judged."


def _lying(centre: Floats, axis: Floats, offset: Floats) -> Floats:
    """The pose with the axis along Y, across the slope, and the offset upward."""
    top = unit(offset) if np.linalg.norm(offset) > _ON_AXIS_M else rotation_with_z(axis)[:, 0]
    rotation = np.array([np.cross(axis, top), axis, top])
    return frame(rotation, -rotation @ centre)
