import csv
from itertools import pairwise

import numpy as np
import pytest

from afb_dag.formats.reading import read_file
from afb_dag.geometry.canonical import canonical, checksum
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import body_surface
from afb_dag.geometry.repair.rebuild import rebuild
from afb_dag.geometry.repair.solidify import repair
from afb_dag.geometry.shells import reverse
from afb_dag.geometry.verify import verify
from afb_dag.model.arrays import Mesh
from afb_dag.model.files import Files
from afb_dag.model.settings.mesh import RepairSettings
from tests.geometry.solids import (
    ball,
    box,
    cube_of_sheets,
    disc_area,
    inverted,
    join,
    lathe,
    reexported,
    sheet,
    soup,
    torus,
    tumbled,
    volume,
    without,
    without_side,
)

CUBE = box()
HOLLOW = join(CUBE, inverted(box(0.05, 0.95)))
CUP = lathe([(0, 0), (0.4, 0), (0.4, 1)])
PROPOSALS = {"fill_holes", "thicken_sheets", "rebuild", "remove_fragments"}


def solid(mesh, **settings):
    """The solid, verified afresh, and the kinds of repair that made it."""
    repaired = repair(mesh, RepairSettings(**settings))
    assert verify(canonical(repaired.solid.mesh)).bounds_solid
    return repaired.solid.mesh, [done.kind for done in repaired.repairs]


def contains(mesh, *point):
    return bool(MeshQueries(mesh).contains(point)[0])


def shrunk_faces(mesh, share):
    corners = mesh.vertices[mesh.faces]
    return Mesh((corners + share * (corners.mean(axis=1, keepdims=True) - corners)).reshape(-1, 3), soup(mesh).faces)


@pytest.mark.parametrize("mesh", [CUBE, HOLLOW, torus(), join(CUBE, box(2, 2.001)), join(CUBE, box(1 + 1e-9, 2))])
def test_a_valid_mesh_is_unchanged(mesh):
    repaired = repair(mesh)
    assert repaired.repairs == ()
    assert checksum(repaired.solid.mesh) == repaired.geometry_checksum == checksum(canonical(mesh))


SHAPE_PRESERVING = {
    "overlapping": (join(CUBE, box([0.5, 0.1, 0.1], [1.5, 1.1, 1.1])), 2 - 0.5 * 0.9 * 0.9),
    "overlapping in line": (join(CUBE, box([0.5, 0, 0], [1.5, 1, 1])), 1.5),
    "on one floor": (join(CUBE, box(0, [1, 1, 2])), 2),
    "twice": (join(CUBE, CUBE), 1),
    "nested": (join(CUBE, box(0.2, 0.8)), 1),
    "inverted": (inverted(CUBE), 1),
    "inverted beside": (join(CUBE, inverted(box(2, 4))), 9),
    "inverted and overlapping": (join(CUBE, inverted(box(0.5, 1.5))), 2 - 0.125),
    "inverted and hollow": (inverted(HOLLOW), 1 - 0.9**3),
    "only the outer wall inverted": (join(inverted(CUBE), inverted(box(0.05, 0.95))), 1 - 0.9**3),
    "inverted in a cavity": (join(HOLLOW, inverted(box(0.25, 0.75))), 1 - 0.9**3 + 0.125),
    "rod into a cavity": (join(HOLLOW, box([0.4, 0.4, 0.5], [0.6, 0.6, 2])), 1 - 0.9**3 + 0.04 * 1.45),
    "touching faces": (join(CUBE, box([1, 0, 0], [2, 1, 1])), 2),
    "touching part of a face": (join(CUBE, box([1, 0.25, 0.25], [2, 0.75, 0.75])), 1.25),
    "touching edges": (join(CUBE, box([1, 1, 0], [2, 2, 1])), 2),
    "touching corners": (join(CUBE, box(1, 2)), 2),
    "turned faces": (reverse(HOLLOW, np.arange(24) % 5 == 0), 1 - 0.9**3),
    "two-sided": (join(CUBE, inverted(CUBE)), 1),
    "two-sided where it is buried": (join(CUBE, inverted(without(CUBE, range(1, 12))), box(-1, 2)), 27),
    "inner wall": (join(lathe([(0, 0), (1, 0), (1, 1), (1, 2), (0, 2)]), lathe([(0, 1), (1, 1)])), 2 * disc_area(1)),
    "T-junctions": (cube_of_sheets([1, 2, 3, 4, 5, 7]), 1),
    "seams that rounding opened": (shrunk_faces(CUBE, 1e-7), 1),
}


@pytest.mark.parametrize("case", SHAPE_PRESERVING)
@pytest.mark.parametrize("turn", [False, True])
def test_automatic_repairs_match_closed_forms(case, turn):
    mesh, expected = SHAPE_PRESERVING[case]
    result, kinds = solid(tumbled(mesh) if turn else mesh)
    assert volume(result) == pytest.approx(expected, rel=2e-6)
    assert not PROPOSALS & set(kinds)


def test_a_shell_that_passes_through_itself_is_counted_once():
    # The profile curls round and overlaps itself in the square of radii 2 to 3 and heights 0 to 1.
    curl = [(1, 0), (5, 0), (5, 3), (2, 3), (2, -1), (3, -1), (3, 2), (4, 2), (4, 1), (1, 1), (1, 0)]
    result, kinds = solid(lathe(curl))
    assert volume(result) == pytest.approx(volume(lathe(curl)) - disc_area(3) + disc_area(2), rel=2e-6)
    assert kinds == ["unite"]


def test_a_lobe_that_is_inside_out_is_material():
    result, kinds = solid(lathe([(1, 0), (3, 0), (1.5, 1.5), (2.5, 1.5), (1, 0)]))
    assert contains(result, 2, 0, 0.3) and contains(result, 2, 0, 1.4)
    assert kinds == ["unite"]


@pytest.mark.parametrize("seed", range(9))
def test_a_pile_of_boxes_has_the_volume_of_its_cells(seed):
    rng = np.random.default_rng(seed)
    lows = rng.integers(0, 4, (10, 3))
    highs, cells = lows + rng.integers(1, 3, (10, 3)), np.zeros((6, 6, 6), dtype=bool)
    for low, high in zip(lows, highs, strict=True):
        cells[tuple(map(slice, low, high))] = True
    pile = join(*map(box, lows, highs))
    pile = tumbled(pile, seed) if seed % 3 else pile
    result, kinds = solid(Mesh(pile.vertices.astype(np.float32).astype(float), pile.faces) if seed % 2 else pile)
    assert volume(result) == pytest.approx(cells.sum(), rel=3e-5)
    assert not PROPOSALS & set(kinds)


HOLED = {
    "a triangle": (without(CUBE, 0), 1),
    "the bottom": (without_side(CUBE, [0, 0, -1]), 1),
    "the bottom, in many triangles": (without_side(cube_of_sheets([3] * 6), [0, 0, -1]), 1),
    "both ends of a bar": (without_side(without_side(box(0, (10, 1, 1)), [1, 0, 0]), [-1, 0, 0]), 10),
    "and inverted": (inverted(without(CUBE, 0)), 1),
    "in the wall around a cavity": (without(HOLLOW, 0), 1 - 0.9**3),
    "a floor": (lathe([(1, 0), (1, 1), (0, 1)]), disc_area(1)),
    "a cup's rim": (
        join(CUP, lathe([(0.3, 1), (0.3, 0.1), (0, 0.1)])),
        disc_area(0.4) - 0.9 * disc_area(0.3),
    ),
    "a cup's inner floor": (
        lathe([(0, 0), (0.4, 0), (0.4, 0.3), (0.38, 0.3), (0.38, 0.1)]),
        0.3 * disc_area(0.4) - 0.2 * disc_area(0.38),
    ),
    "under a lid": (
        join(CUP, lathe([(0.41, 0.9), (0.41, 1.1), (0, 1.1)])),
        0.9 * disc_area(0.4) + 0.2 * disc_area(0.41),
    ),
}


@pytest.mark.parametrize("case", HOLED)
def test_filled_holes_match_closed_forms(case):
    mesh, expected = HOLED[case]
    result, kinds = solid(mesh)
    assert volume(result) == pytest.approx(expected, rel=2e-6)
    assert PROPOSALS & set(kinds) == {"fill_holes"}


@pytest.mark.parametrize("seed", range(3))
def test_a_ball_full_of_holes_is_filled(seed):
    whole = ball()
    result, kinds = solid(without(whole, np.random.default_rng(seed).random(len(whole.faces)) < 0.15))
    assert volume(result) == pytest.approx(volume(whole), rel=0.01)
    assert "fill_holes" in kinds and "rebuild" not in kinds


def test_cracks_are_closed_only_as_a_proposal():
    result, kinds = solid(shrunk_faces(CUBE, 1e-3))
    assert (volume(result), kinds) == (pytest.approx(1, rel=3e-3), ["fill_holes"])


@pytest.mark.parametrize("cup", [CUP, inverted(CUP), join(CUP, inverted(CUP)), lathe([(0, 0), (0.3, 0.1), (0.5, 1)])])
def test_a_cup_of_one_sheet_keeps_its_cavity(cup):
    result, kinds = solid(cup)
    assert not contains(result, 0, 0, 0.5) and not contains(result, 0, 0, 0.999)
    assert PROPOSALS & set(kinds) == {"thicken_sheets"}


def test_up_decides_between_a_mouth_and_a_missing_floor():
    assert contains(repair(CUP, up=(0, 0, -1)).solid.mesh, 0, 0, 0.5)


def test_a_ragged_opening_is_a_mouth_only_on_top():
    ragged = Mesh(CUP.vertices * np.random.default_rng(0).uniform([1, 1, 0.9], 1, CUP.vertices.shape), CUP.faces)
    filled = [contains(repair(ragged, up=up).solid.mesh, 0, 0, 0.5) for up in ((0, 0, 1), (1, 0, 0))]
    assert filled == [False, True]


def test_the_user_can_overrule_the_verdict():
    assert volume(solid(CUP, open_shells="fill")[0]) == pytest.approx(disc_area(0.4))
    assert not contains(solid(without_side(CUBE, [0, 0, 1]), open_shells="thicken")[0], 0.5, 0.5, 0.5)


TRIANGLE = without(sheet(), 0)
OTHER_DIAGONAL = Mesh(sheet().vertices[:, [1, 0, 2]] * [-1, 1, 1] + [1, 0, 0], sheet().faces[:, ::-1])


@pytest.mark.parametrize(
    ("mesh", "area"),
    [(sheet(4), 1), (TRIANGLE, 0.5), (join(sheet(), inverted(sheet())), 1), (join(sheet(), OTHER_DIAGONAL), 1)],
)
@pytest.mark.parametrize("turn", [False, True])
def test_a_sheet_becomes_a_wall(mesh, area, turn):
    result, kinds = solid(tumbled(mesh) if turn else mesh, sheet_thickness_mm=2)
    assert volume(result) == pytest.approx(area * 0.002, rel=1e-3)
    assert PROPOSALS & set(kinds) == {"thicken_sheets"}


def test_a_one_sided_band_becomes_a_wall():
    turn = np.arange(25) * np.pi / 12
    across = 0.2 * np.array([-1, 1])[:, None]
    radius = 1 + across * np.cos(turn / 2)
    points = np.stack([radius * np.cos(turn), radius * np.sin(turn), across * np.sin(turn / 2)], -1).round(12)
    a = np.arange(24)
    faces = np.vstack([np.column_stack([a, a + 1, a + 26]), np.column_stack([a, a + 26, a + 25])])
    result, _ = solid(Mesh(points.reshape(-1, 3), faces), sheet_thickness_mm=10)
    assert volume(result) == pytest.approx(2 * np.pi * 0.4 * 0.01, rel=0.1)


def test_loose_patches_are_rebuilt_around_what_they_enclose():
    result, kinds = solid(shrunk_faces(ball(12), 0.1))
    assert (volume(result), kinds) == (pytest.approx(volume(ball(12)), rel=0.03), ["rebuild"])


def test_a_rebuild_leaves_sound_shells_alone():
    result, kinds = solid(join(shrunk_faces(ball(8), 0.1), box(1, 1.5)))
    beside = result.vertices[(result.vertices >= 1).all(axis=1)]
    assert (kinds, beside.tolist()) == (["rebuild"], canonical(box(1, 1.5)).vertices.tolist())


def test_a_rebuild_keeps_thin_walls_and_cavities():
    beside = box([1, 0, 0], [1.5, 0.5, 0.5])
    result = rebuild(join(CUP, beside), beside)
    assert contains(result, 1.25, 0.25, 0.25) and not contains(result, 0, 0, 0.5) and not contains(result, 0, 0, 1)
    assert MeshQueries(result).contains(CUP.vertices * 0.999).all()


def test_a_fragment_is_kept_unless_the_user_says_otherwise():
    mesh = join(CUBE, box(2, 2.01), inverted(box(2.004, 2.006)), inverted(box(0.5, 0.505)))
    assert verify(solid(mesh)[0]).components == 4
    result, kinds = solid(mesh, remove_fragments_below_mm=20)
    assert (volume(result), kinds) == (pytest.approx(1 - 0.005**3, abs=1e-12), ["remove_fragments"])
    assert solid(CUBE, remove_fragments_below_mm=5000)[1] == []


@pytest.mark.parametrize(
    ("mesh", "proposal"),
    [
        (without(CUBE, 0), "fill_holes"),
        (shrunk_faces(CUBE, 1e-3), "fill_holes"),
        (sheet(), "thicken_sheets"),
        (shrunk_faces(ball(8), 0.1), "rebuild"),
    ],
)
def test_each_proposal_can_be_refused(mesh, proposal):
    repaired = repair(mesh, RepairSettings(**{proposal: False}))
    assert (repaired.solid, repaired.refused) == (None, proposal)


def test_faces_without_area_give_no_solid():
    repaired = repair(Mesh(np.outer([0.0, 1, 2], [1, 1, 1]), np.array([[0, 1, 2], [0, 0, 1]])))
    assert (repaired.solid, repaired.refused, repaired.before.count("degenerate_faces")) == (None, None, 2)


def test_each_repair_records_what_it_changed():
    repaired = repair(join(inverted(without_side(CUBE, [1, 0, 0])), box(-0.5, 0.5)), up=(-1, 0, 0))
    fill, turn, unite = repaired.repairs
    assert (fill.kind, turn.kind, unite.kind) == ("fill_holes", "turn_shells", "unite")
    assert (fill.area_before_m2, fill.area_after_m2, fill.displacement_m) == pytest.approx((11, 12, 0.5))
    assert {point[0] for point in fill.points_m} == {1}
    assert (fill.volume_before_m3, turn.volume_before_m3, turn.displacement_m) == (None, 0, 0)
    assert (unite.volume_before_m3, unite.volume_after_m3) == pytest.approx((2, 1.875))
    assert "inverted_shells" in fill.remaining and "inverted_shells" not in turn.remaining and not unite.remaining
    assert fill.checksum_before == repaired.geometry_checksum
    assert all(first.checksum_after == second.checksum_before for first, second in pairwise(repaired.repairs))
    assert unite.checksum_after == checksum(repaired.solid.mesh)


@pytest.mark.parametrize("seed", range(3))
def test_a_reexport_gives_the_same_bytes(seed):
    mesh = join(CUP, without(box(0.2, 0.7), 3), box(0.7, 0.9), CUBE, Mesh(CUBE.vertices, CUBE.faces[:2, [0, 1, 0]]))
    first, second = repair(mesh), repair(reexported(mesh, seed))
    assert (first.geometry_checksum, first.repairs) == (second.geometry_checksum, second.repairs)
    assert checksum(first.solid.mesh) == checksum(second.solid.mesh)


def test_the_checksum_sees_geometry():
    moved = Mesh(np.nextafter(CUBE.vertices, 2), CUBE.faces)
    assert len({checksum(canonical(mesh)) for mesh in (CUBE, moved, inverted(CUBE), without(CUBE, 0))}) == 4


@pytest.mark.parametrize("seed", range(4))
def test_a_mangled_ball_still_gives_a_solid_that_reaches_its_surface(seed):
    rng, whole = np.random.default_rng(seed), canonical(ball(10))
    points = np.round((whole.vertices + rng.normal(0, 0.1, whole.vertices.shape)) * 8) / 8
    faces = reverse(whole, rng.random(len(whole.faces)) < 0.1).faces[rng.integers(len(whole.faces), size=250)]
    result, _ = solid(Mesh(points, faces))
    assert MeshQueries(result).outside_by(points[faces].mean(axis=1)).max() < 0.05


@pytest.mark.parametrize(
    "name", ["ycb_mug", "ycb_bowl", "art_dishrack_plates", "art_cooking_pot", "cad_nut_m16", "gltf_milk_truck"]
)
def test_real_objects_need_no_rebuild(corpus, name):
    with open(corpus / "index.csv", newline="", encoding="utf-8") as stream:
        row = next(row for row in csv.DictReader(stream) if row["name"] == name)
    path = corpus / row["path"]
    (body,) = read_file(path, Files.around(path)).scene.bodies
    repaired = repair(body_surface(body), up=(0, 1, 0) if row["up_axis"] == "Y" else (0, 0, 1))
    assert repaired.after.bounds_solid
    allowed = set() if name.startswith(("ycb", "cad")) else {"fill_holes"}
    assert PROPOSALS & {done.kind for done in repaired.repairs} == allowed
    if name.startswith("ycb"):
        assert not {"non_manifold_edges", "non_manifold_vertices", "boundary_loops"} & set(repaired.before.defects)
