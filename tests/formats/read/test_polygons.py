import numpy as np
import pytest

from afb_dag.formats.meshes.polygons import strip_triangles, triangulate, triangulate_rings
from afb_dag.geometry.frames import rotation_about
from afb_dag.model.errors import InputError
from tests.formats.read.samples import ELL


def signed_areas(triangles, normal=(0, 0, 1)):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) @ normal / 2


def split(ring):
    return ring[triangulate(ring, [len(ring)], np.arange(len(ring)))[0]]


@pytest.mark.parametrize("seed", range(20))
def test_a_star_in_any_plane_is_tiled_without_folds(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(4, 30)
    angles = (np.arange(count) + rng.uniform(0, 0.9, count)) * 2 * np.pi / count
    x, y = rng.uniform(0.2, 1, count) * [np.cos(angles), np.sin(angles)]
    turn = rotation_about(rng.normal(size=3), rng.uniform(0, 6))
    areas = signed_areas(split(np.column_stack([x, y, 0 * x]) @ turn.T + 1000), turn[:, 2])
    assert len(areas) == count - 2
    assert areas.min() > 0
    assert areas.sum() == pytest.approx((x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2)


@pytest.mark.parametrize("start", range(4))
def test_a_dart_is_split_at_its_notch(start):
    dart = np.roll([[0, 0, 0], [2, 1, 0], [0, 2, 0], [1, 1, 0]], start, axis=0)
    assert signed_areas(split(dart)).tolist() == [0.5, 0.5]


def test_a_corner_on_a_straight_side_gives_no_flat_triangle():
    assert signed_areas(split(np.array([[0, 0, 0], [1, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0]]))).min() > 0


@pytest.mark.parametrize("direction", [1, -1])
def test_a_hole_stays_open_whichever_way_it_runs(direction):
    hole = (ELL / 10 + [0.2, 0.2, 0])[::direction]
    areas = signed_areas(np.vstack([ELL, hole])[triangulate_rings([ELL, hole])])
    assert areas.min() >= 0
    assert areas.sum() == pytest.approx(3 - 0.03)


def test_mixed_polygons_keep_their_order():
    corners, polygons = triangulate(ELL, [3, 2, 6, 3], [0, 1, 4, 0, 1, *range(6), 1, 2, 3])
    assert polygons.tolist() == [0, 2, 2, 2, 2, 3]
    assert corners[[0, -1]].tolist() == [[0, 1, 2], [11, 12, 13]]


def test_any_tangle_gives_two_triangles_fewer_than_corners():
    rng = np.random.default_rng(0)
    counts = rng.integers(3, 12, 300)
    corners, polygons = triangulate(rng.integers(0, 3, (9, 3)), counts, rng.integers(0, 9, counts.sum()))
    assert (np.repeat(np.arange(300), counts)[corners] == polygons[:, None]).all()
    assert len(corners) == counts.sum() - 600


def test_a_strip_keeps_its_winding_across_a_join():
    points = np.array([[x, y, 0] for x in range(4) for y in (1, 0)])
    assert signed_areas(points[strip_triangles(np.array([0, 1, 2, 3, 3, 4, 4, 5, 6, 7]))]).tolist() == [0.5] * 4


@pytest.mark.parametrize(("counts", "indices"), [([3], [0, 1, 6]), ([3], [0, 1, -1]), ([4], [0, 1, 2])])
def test_wrong_indices_are_refused(counts, indices):
    with pytest.raises(InputError):
        triangulate(ELL, counts, indices)
