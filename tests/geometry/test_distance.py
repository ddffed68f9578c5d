import numpy as np
import pytest

from afb_dag.geometry.distance import MeshQueries
from tests.geometry.solids import box, inverted, join, without_side


@pytest.mark.parametrize(("low", "side"), [(0.0, 1.0), (5000.0, 0.001)])
def test_queries_match_closed_forms_far_from_the_origin_too(low, side):
    queries = MeshQueries(box(low, low + side))
    local = np.random.default_rng(0).uniform(-1, 2, (300, 3))
    outside = np.linalg.norm(local - np.clip(local, 0, 1), axis=1)
    np.testing.assert_array_equal(queries.contains(low + side * local), outside == 0)
    np.testing.assert_allclose(queries.outside_by(low + side * local) / side, outside, atol=1e-8)


def test_winding_numbers_count_overlaps_and_openings():
    meshes = (join(box(), box(0.2, 0.8)), inverted(box()), without_side(box(), [0, 0, 1]))
    numbers = [MeshQueries(mesh).winding_number([0.5, 0.5, 0.5])[0] for mesh in meshes]
    assert numbers == pytest.approx([2, -1, 5 / 6], abs=0.01)
