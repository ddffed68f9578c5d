import numpy as np
import pytest

from afb_dag.geometry.meshes import bounding_box


@pytest.mark.parametrize("count", [1, 63, 64, 65, 1000])
def test_the_box_is_that_of_each_axis(count):
    points = np.random.default_rng(count).normal(size=(count, 4))[:, :3]
    assert bounding_box(points).tolist() == [points.min(axis=0).tolist(), points.max(axis=0).tolist()]
