"""A robot's links that sit in each other across a joint with several axes, as a hand does in the cuff of its wrist.

They are adjacent in all but name. Their surfaces follow each other so closely that colliders which kept clear would
take many hulls, every one of which an engine tests in every step.
"""

from collections.abc import Mapping

import numpy as np

from afb_dag.geometry.meshes import extent
from afb_dag.model.arrays import Mesh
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


def is_socket(linkage: Linkage, surfaces: Mapping[str, Mesh], pair: Pair, memo: Memo) -> bool:
    """Fingers that lie side by side are none, since neither carries the other."""
    between = linkage.joints_between(*pair)
    if not 1 < len(between) <= MOST_AXES or not any(between <= linkage.joints_between(None, body) for body in pair):
        return False
    size = max(float(extent(surfaces[body].vertices).max()) for body in pair)
    anchors = np.array([joint_line(linkage.scene, linkage.joints[name])[0] for name in between])
    if np.linalg.norm(extent(anchors)) > COMPACT * size:
        return False
    gap = memo(least_distances, surfaces[pair[0]], surfaces[pair[1]], linkage.at_rest(*pair)[None])[0]
    return bool(gap < max(SNUG * size, FINEST_M))
