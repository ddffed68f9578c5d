"""The viewer's heat maps, which measure what the collider's evidence does."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import loose_mesh
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.physics.collision.picture import ErrorField


def corner_errors(field: ErrorField, extreme: Mapping[str, Any]) -> tuple[Mesh, Floats]:
    """Loose triangles, and the error at each corner. The evidence's worst point, which samples would miss, is one."""
    triangles = field.triangles
    if extreme["at_m"]:
        _, faces, feet = MeshQueries(loose_mesh(triangles)).closest(np.array([extreme["at_m"]]))
        fan = np.repeat(triangles[faces], 3, axis=0)
        fan[range(3), range(3)] = feet[0]
        triangles = np.concatenate([np.delete(triangles, faces, axis=0), fan])
    # A round shape is drawn with flat faces, which lie a little inside it. The evidence's bound is proven.
    return loose_mesh(triangles), np.minimum(field.at(triangles.reshape(-1, 3)), extreme["bound_m"])
