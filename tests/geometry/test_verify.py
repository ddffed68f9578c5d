import numpy as np
import pytest

from afb_dag.geometry.canonical import canonical, distinct_points
from afb_dag.geometry.verify import verify
from afb_dag.model.arrays import Mesh
from tests.geometry.solids import (
    ball,
    box,
    inverted,
    join,
    lathe,
    sheet,
    soup,
    torus,
    tumbled,
    without,
    without_side,
)

CUBE = box()


def defects(mesh):
    return {kind: defect.count for kind, defect in verify(canonical(mesh)).defects.items()}


def with_faces(mesh, faces, points=()):
    return Mesh(np.vstack([mesh.vertices, np.reshape(points, (-1, 3))]), np.vstack([mesh.faces, faces]))


def one_face_turned(mesh):
    return with_faces(without(mesh, 0), mesh.faces[:1, ::-1])


PLANTED = {
    "sound": (CUBE, {}),
    "split seams": (soup(ball()), {}),
    "cavity": (join(CUBE, inverted(box(0.2, 0.8))), {}),
    "cavity very near the wall": (join(CUBE, inverted(box(1e-8, 1e-4))), {}),
    "ball in a cavity": (join(CUBE, inverted(box(0.2, 0.8)), box(0.4, 0.6)), {}),
    "hole": (without(CUBE, 0), {"boundary_loops": 1}),
    "tube": (lathe([(1, 0), (1, 1)]), {"boundary_loops": 2}),
    "turned face": (one_face_turned(CUBE), {"inconsistent_edges": 3}),
    "inside out": (inverted(CUBE), {"inverted_shells": 1}),
    "hollow and inside out": (inverted(join(CUBE, inverted(box(0.2, 0.8)))), {"inverted_shells": 2}),
    "shared edge": (join(CUBE, box([1, 1, 0], [2, 2, 1])), {"non_manifold_edges": 1}),
    "shared vertex": (join(CUBE, box(1, 2)), {"non_manifold_vertices": 1}),
    "buried box": (join(CUBE, box(0.2, 0.8)), {"interior_faces": 12}),
    "repeated face": (with_faces(CUBE, CUBE.faces[:1]), {"duplicate_faces": 1}),
    "collapsed face": (with_faces(CUBE, CUBE.faces[:1, [0, 0, 1]]), {"degenerate_faces": 1}),
}


@pytest.mark.parametrize("case", PLANTED)
@pytest.mark.parametrize("scale", [1e-4, 1e3])
def test_each_planted_defect_is_found_and_no_other(case, scale):
    mesh, expected = PLANTED[case]
    assert defects(Mesh(tumbled(mesh).vertices * scale + scale, mesh.faces)) == expected


def test_overlapping_boxes_intersect():
    assert set(defects(join(CUBE, box([0.5, 0.4, 0.3], 1.5)))) == {"self_intersections"}


def test_an_inner_wall_is_interior():
    tube = lathe([(0, 0), (1, 0), (1, 1), (1, 2), (0, 2)])
    found = defects(join(tube, lathe([(0, 1), (1, 1)])))
    assert found == {"non_manifold_edges": 24, "interior_faces": 24}


def test_many_buried_shells_are_counted_beside_a_crossing():
    pips = [box(low, low + 0.02) for low in np.linspace(0.1, 0.7, 20)]
    assert defects(join(CUBE, box([0.9, 0.85, 0.8], 2), *pips))["interior_faces"] == 20 * 12


def test_a_weld_does_not_make_the_defects_that_it_reports():
    """A scan's edge of no length: merging its ends folds two faces together, on an edge that then has four."""
    scan = canonical(ball(48))
    (a, b, _), end = scan.faces[0], len(scan.vertices)
    tip = scan.vertices[scan.faces[0]].mean(axis=0) * 1.01
    pinched = with_faces(scan, [[a, b, end], [b, a, end + 1], [end, b, end + 1], [end + 1, a, end]], [tip, tip])
    assert defects(pinched) == {"degenerate_faces": 2, "duplicate_faces": 1}


def test_holes_that_touch_at_a_vertex_are_two_loops():
    grid = sheet(4)
    middle = grid.vertices[grid.faces].mean(axis=1)
    gone = (np.abs(middle[:, :2] - 0.375) < 0.125).all(axis=1) | (np.abs(middle[:, :2] - 0.625) < 0.125).all(axis=1)
    assert defects(without(grid, gone)) == {"boundary_loops": 3, "non_manifold_vertices": 1}


@pytest.mark.parametrize(
    ("mesh", "components", "euler", "genus"),
    [
        (ball(), 1, 2, 0),
        (torus(), 1, 0, 1),
        (join(torus(), box(5, 6)), 2, 2, 1),
        (without(torus(), 0), 1, -1, 1),
        (sheet(3), 1, 1, 0),
        (join(CUBE, box(1, 2)), 2, 3, None),
    ],
)
def test_topology(mesh, components, euler, genus):
    report = verify(canonical(mesh))
    assert (report.components, report.euler_characteristic, report.genus) == (components, euler, genus)


def test_measures_match_closed_forms():
    report = verify(canonical(box(1000, [1001, 1002, 1003])))
    assert (report.area_m2, report.volume_m3) == pytest.approx((22, 6))
    assert report.min_quality == pytest.approx(4 * np.sqrt(3) * 1.5 / (1 + 9 + 10))


def test_an_open_mesh_has_no_volume_and_its_hole_has_a_place():
    report = verify(canonical(without_side(CUBE, [1, 0, 0])))
    assert (report.volume_m3, report.boundary_edges) == (None, 4)
    assert report.defects["boundary_loops"].points_m[0][0] == 1


def test_distinct_points_are_numpy_s():
    points = np.random.default_rng(0).integers(0, 6, (500, 3)) / 3
    assert np.array_equal(distinct_points(points), np.unique(points, axis=0))
