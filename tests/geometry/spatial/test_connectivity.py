import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from afb_dag.geometry.spatial.connectivity import components, on_boundary, vertex_components
from tests.geometry.solids import box, join, without_side


@pytest.mark.parametrize("links", [0, 100, 200, 900])
def test_components_match_scipy(links):
    first, second = np.random.default_rng(links).integers(300, size=(2, links))
    graph = coo_array((np.ones(links), (first, second)), shape=(300, 300))
    assert components(300, first, second).tolist() == connected_components(graph, directed=False)[1].tolist()


def test_two_boxes_are_two_components():
    assert vertex_components(join(box(), box(2, 3))).tolist() == [0] * 8 + [1] * 8


def test_the_boundary_of_an_open_box_is_its_rim():
    tub = without_side(box(), [0, 0, 1])
    assert (on_boundary(tub.faces, 8) == (tub.vertices[:, 2] == 1)).all()
