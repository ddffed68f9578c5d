"""The collider_validation asset."""

from collections.abc import Mapping

from afb_dag.collision.measure import measure_collider
from afb_dag.model.colliders import Collider
from afb_dag.model.results import Memo, Result
from afb_dag.model.solids import RepairedMesh


def collider_validation(
    repaired_mesh: Mapping[str, RepairedMesh], collider: Mapping[str, Collider], memo: Memo
) -> Result[None]:
    """Each collider's error against the source surface, in both directions."""
    measured = {name: memo(measure_collider, repaired_mesh[name].source, one) for name, one in collider.items()}
    worst = max((max(one.excess.bound_m, one.missing.bound_m) for one in measured.values()), default=0.0)
    return Result(None, figures={"collider_error_mm": worst * 1000}, evidence=measured)
