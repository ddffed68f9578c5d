import numpy as np
import pytest
from scipy.spatial import ConvexHull, HalfspaceIntersection

from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.spatial.halfspaces import polytope_corners
from afb_dag.geometry.spatial.polytope import distinct_planes, pack, plane_heights, polytope_distances, polytope_of
from tests.geometry.solids import box, tumbled


@pytest.mark.parametrize("seed", range(5))
def test_planes_cut_out_the_polytope_that_qhull_finds(seed):
    normals = np.random.default_rng(seed).normal(size=(40, 3))
    planes = np.column_stack([normals / np.linalg.norm(normals, axis=1, keepdims=True), np.full(40, 0.3)])
    expected = ConvexHull(HalfspaceIntersection(planes * [1, 1, 1, -1], np.zeros(3)).intersections)
    assert ConvexHull(polytope_corners(np.vstack([planes, planes]))).volume == pytest.approx(expected.volume)


def test_a_box_has_six_planes_and_its_inside_is_below_them():
    mesh = tumbled(box(0.2, 0.8))
    planes = distinct_planes(polytope_of(mesh).planes)
    assert len(planes) == 6
    assert plane_heights(planes, mesh.vertices.mean(axis=0)[None]) == pytest.approx([-0.3])
    assert ConvexHull(polytope_corners(planes)).volume == pytest.approx(0.6**3)


@pytest.mark.parametrize("seed", range(3))
def test_distances_to_several_polytopes_match_libigl(seed):
    rng = np.random.default_rng(seed)
    hulls = [hull_mesh(rng.normal(size=3) + rng.normal(size=(12, 3))) for _ in range(4)]
    points = rng.normal(scale=2, size=(300, 3))
    distances, _ = polytope_distances(pack([polytope_of(hull) for hull in hulls]), points, 0.0)
    assert distances == pytest.approx(np.min([MeshQueries(hull).outside_by(points) for hull in hulls], axis=0))
