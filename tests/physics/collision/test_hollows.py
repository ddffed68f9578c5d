import numpy as np
import pytest

from afb_dag.geometry.repair.solidify import repair
from afb_dag.model.colliders import Collider
from afb_dag.model.shapes import Hull
from afb_dag.physics.collision.hollows import hollow_disagreement
from tests.geometry.solids import box, inverted, join, without_side

BLOCK = [Hull(box().vertices)]
WALLS = [
    Hull(box(low, high).vertices) for axis in np.eye(3)[:2] for low, high in ((0, 1 - 0.98 * axis), (0.98 * axis, 1))
]
BIN = repair(without_side(box(), [0, 0, 1])).solid.mesh
SEALED = join(box(), inverted(box(0.02, 0.98)))


@pytest.mark.parametrize(
    ("solid", "shapes", "said"),
    [(box(), WALLS, "free space"), (BIN, BLOCK, "open cavity"), (box(), BLOCK, None), (SEALED, BLOCK, None)],
)
def test_a_disagreement_is_reported_in_either_direction(solid, shapes, said):
    finding = hollow_disagreement("bin", solid, Collider(tuple(shapes), "auto", 0.02))
    assert said in finding.message if said else finding is None
