"""The joints and sliders of the viewer. Our kinematics solve every pose, so that loops and mimic joints follow."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from afb_dag.model.joints import Mechanism
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.contract import check_contract
from afb_dag.physics.articulation.kinematics import joint_line
from afb_dag.physics.articulation.linkage import NO_TRAVEL, Leg, Linkage

_SLIDER_STEPS = 60


def posable(scene: Scene, mechanism: Mechanism) -> Linkage:
    """A mechanism that breaks the contract is shown without its joints."""
    sound = not any(finding.severity == "error" for finding in check_contract(scene, mechanism, JointThresholds()))
    return Linkage(scene, mechanism if sound else Mechanism())


def joint_data(linkage: Linkage) -> dict[str, Any]:
    joints = []
    for joint in linkage.mechanism.joints:
        anchor, axis = joint_line(linkage.scene, joint)
        fields = {key: getattr(joint, key) for key in ("name", "kind", "parent", "child")}
        joints.append(fields | {"anchor": anchor, "axis": axis})
    return {"joints": joints, "sliders": [_slider(linkage, name) for name in linkage.drivers], "rest": linkage.rest}


def solved_pose(linkage: Linkage, coordinates: Mapping[str, float]) -> dict[str, Any]:
    """Every joint's coordinate, given some."""
    drivers = {name: q for name, q in coordinates.items() if name in linkage.drivers}
    return linkage.solve(drivers) | {name: q for name, q in coordinates.items() if name in linkage.joints}


def _slider(linkage: Linkage, driver: str) -> dict[str, Any]:
    """Every coordinate along the driver's range. Each half begins at rest, so that a loop stays on its branch."""
    lower, upper = linkage.ranges[driver]
    rest = linkage.rest[driver]
    share = (rest - lower) / max(upper - lower, NO_TRAVEL)
    below = int(np.clip(round(_SLIDER_STEPS * share), share > 0, _SLIDER_STEPS - (share < 1)))
    down = linkage.coordinates(Leg(driver, lower), below)
    up = linkage.coordinates(Leg(driver, upper), _SLIDER_STEPS - below)
    path = {name: np.concatenate([down[name][::-1], up[name][1:]]) for name in down}
    moved = {name: q for name, q in path.items() if np.ptp(q) > 0}
    return {"name": driver, "values": path[driver], "coordinates": moved}
