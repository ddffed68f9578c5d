"""An item's physics as one record."""

from collections.abc import Mapping
from dataclasses import dataclass

from afb_dag.model.colliders import Collider
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.scene import Scene
from afb_dag.model.solids import RepairedMesh


@dataclass(frozen=True, eq=False)
class ItemPhysics:
    """The records that the saved models are written from. `meshes` and `colliders` go by body name.

    A stage that takes this as `physics` depends on all six assets, so one that reads fewer takes them singly.
    """

    scene: Scene
    meshes: Mapping[str, RepairedMesh]
    mechanism: Mechanism
    colliders: Mapping[str, Collider]
    masses: MassRecord
    materials: MaterialRecord
