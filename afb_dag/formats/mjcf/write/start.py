"""The pose in which a model starts."""

from dataclasses import replace

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.write.fittings import Stated
from afb_dag.formats.reference_pose import counted_from
from afb_dag.physics.articulation.kinematics import moving_joints


def at_start(item: ExportedItem) -> ExportedItem:
    """The item in the nearest pose that its limits allow, since a stop that starts overrun throws its link.

    Each joint's `ref` keeps the meaning of its coordinate. A loop is closed in the reference pose only, and a source's
    own actuators and constraints are tuned to where it starts, so those items stay as they are.
    """
    mechanism = item.mechanism
    limits = {joint.name: joint.limits for joint in moving_joints(mechanism) if joint.limits and not joint.mimic}
    starts = {name: min(max(0.0, lower), upper) for name, (lower, upper) in limits.items()}
    tuned = Stated(item).of("option", "actuator", "tendon", "equality", "coupling")
    if not any(starts.values()) or mechanism.loops or tuned or item.package_format < 3:
        return item
    scene = counted_from(replace(item.scene, mechanism=mechanism), starts)
    return replace(item, scene=scene, mechanism=scene.mechanism)
