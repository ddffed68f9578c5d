"""The stage that writes `sem.usda`."""

from collections.abc import Sequence

from afb_dag.model.claims import Review
from afb_dag.model.grasps import Grasp
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.openusd.opinions import Opinions
from afb_dag.openusd.paths import PrimPaths
from afb_dag.openusd.semantics import write_grasps


def sem_layer(source_geometry: Scene, grasps: Sequence[Grasp], review: Review, *, name: str) -> Result[str]:
    """The USD layer of labels, and of the grasps that passed and are approved."""
    opinions = Opinions.new(name, review)
    write_grasps(opinions, PrimPaths.of(name, source_geometry), grasps)
    return opinions.result("sem")
