"""A robot's links that sit in each other: a hand in the cuff of its wrist, or the two sides of a finger's pin.

They are adjacent in all but name. Their surfaces follow each other so closely that colliders which kept clear would
take many hulls, every one of which an engine tests in every step.
"""

from collections.abc import Mapping

import numpy as np

from afb_dag.geometry.meshes import extent
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.results import Memo
from afb_dag.physics.articulation.contact_filter import Pair
from afb_dag.physics.articulation.gaps import least_distances
from afb_dag.physics.articulation.kinematics import joint_line
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.articulation.links import FINEST_M

MOST_AXES = 3
"""Those of a ball joint."""
COMPACT = 0.5
"""Joints within this share of the larger link's size are one. An arm that is folded onto itself spans far more."""
SNUG = 0.01
"""The widest gap, as a share of that size. A hand's small links may have their colliders' least tolerance."""
STATIONS = 4
"""The steps of each leg at which a pin must still be in place."""


def is_socket(linkage: Linkage, surfaces: Mapping[str, Mesh], pair: Pair, memo: Memo) -> bool:
    """Fingers that lie side by side are none, since neither carries the other."""
    between = linkage.joints_between(*pair)
    if not 1 < len(between) <= MOST_AXES or not any(between <= linkage.joints_between(None, body) for body in pair):
        return False
    anchors = np.array([joint_line(linkage.scene, linkage.joints[name])[0] for name in between])
    if np.linalg.norm(extent(anchors)) > COMPACT * _size_m(surfaces, pair):
        return False
    return _are_snug(surfaces, pair, linkage.at_rest(*pair)[None], memo)


def is_pinned(linkage: Linkage, surfaces: Mapping[str, Mesh], pair: Pair, memo: Memo) -> bool:
    """Whether mimic joints keep two links together all the way. URDF has no other means to close a four-bar."""
    drivers = linkage.drivers_between(*pair)
    between = [linkage.joints[name] for name in linkage.joints_between(*pair)]
    if len(drivers) != 1 or len(between) < 2 or any(joint.kind != "revolute" for joint in between):
        return False
    paths = [np.linalg.solve(*(linkage.pose(leg, STATIONS, body) for body in pair)) for leg in linkage.legs(drivers[0])]
    return bool(paths) and _are_snug(surfaces, pair, np.concatenate(paths), memo)


def _are_snug(surfaces: Mapping[str, Mesh], pair: Pair, poses: Floats, memo: Memo) -> bool:
    gaps = memo(least_distances, surfaces[pair[0]], surfaces[pair[1]], poses)
    return bool(gaps.max() < max(SNUG * _size_m(surfaces, pair), FINEST_M))


def _size_m(surfaces: Mapping[str, Mesh], pair: Pair) -> float:
    return max(float(extent(surfaces[body].vertices).max()) for body in pair)
