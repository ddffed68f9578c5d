import numpy as np
import pytest

from afb_dag.geometry.distance import MeshQueries
from afb_dag.model.colliders import ColliderRequest, FeatureWish
from afb_dag.model.results import uncached
from afb_dag.physics.collision.build import build_collider
from afb_dag.physics.mating.passages import mesh_around
from afb_dag.physics.mating.tightening import mated_colliders
from tests.physics.mating.pairs import block, peg, swept


@pytest.mark.parametrize("depth", [10, 7])
def test_a_wide_round_plug_follows_its_surface_with_a_few_wedges(depth):
    path = swept(peg().scale((10, depth, 10)), block(3.02).scale((10, depth, 10)))
    request = ColliderRequest(path.plug.mesh, None, 0.0044, features=FeatureWish(keep=True))
    made = mated_colliders({"body": request}, {"body": build_collider(request)}, [path], [], {}, uncached)["body"]
    assert len(made.shapes) <= 8
    engaged = np.unique(path.plug.mesh.vertices * [1, 1, 0], axis=0) + np.array([0, 0, 0.07])
    assert MeshQueries(mesh_around(made.shapes)).outside_by(engaged).max() < 2e-4
