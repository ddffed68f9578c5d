"""The default collider keeps supports, gaps, walls and round sides, by a judge that shares no code with the search."""

from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold

from afb_dag.geometry.convex import convex_points, hull_mesh
from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.geometry.spatial.polytope import polytope_of
from afb_dag.model.arrays import Mesh
from afb_dag.model.colliders import Collider, ColliderRequest, FeatureWish
from afb_dag.model.errors import CheckError
from afb_dag.model.shapes import Hull, Primitive
from afb_dag.physics.collision import decompose as decomposing
from afb_dag.physics.collision.engine_limits import oblongness
from afb_dag.physics.collision.features.fidelity import measure_features
from afb_dag.physics.collision.features.mending import mended
from tests.physics.collision.bodies import block, box, covered, mesh_of, sampled_errors, without_faces
from tests.physics.collision.test_stages import CUBE, make, scene_of, validate

UP = (0.0, 0.0, 1.0)
BORES = {0.04: 0.006, 0.1: 0.012, 0.17: 0.02, 0.25: 0.03}
"""Diameters by their place along X."""


def post(diameter, height, at, sides=48):
    return Manifold.cylinder(height, diameter / 2, diameter / 2, sides).translate(at)


def drilled():
    """Blind bores, 35 mm deep."""
    solid = block((0.3, 0.1, 0.05))
    for x, diameter in BORES.items():
        solid -= post(diameter, 0.05, (x, 0.05, 0.015))
    return mesh_of(solid)


def bookcase():
    """Its shelves are level at 18, 346 and 674 mm."""
    solid = block((0.8, 0.3, 1.002))
    for shelf in range(3):
        solid -= block((0.764, 0.3, 0.31), (0.018, 0.004, 0.018 + 0.328 * shelf))
    return mesh_of(solid)


def trapezoid(thickness):
    outline = [(0, 0), (0.8, 0), (0.7, 0.5), (0.1, 0.5)]
    return mesh_of(Manifold.hull_points([(x, y, z) for x, y in outline for z in (0, thickness)]))


def kept(mesh, **settings):
    """The default shapes, which must keep the two-way bound and draw no finding."""
    scene = scene_of(mesh)
    made = make(scene, **settings).record
    assert validate(scene, made).findings == ()
    assert max(sampled_errors(mesh, made["body"].shapes)) <= made["body"].tolerance_m
    assert made["body"].keeps_every_feature
    return made["body"].shapes


def pin(x, diameter, low=0.0158):
    """Points on a pin that stands in a bore."""
    turn, z = np.meshgrid(np.linspace(0, 2 * np.pi, 60), np.linspace(low, 0.05, 40))
    return np.stack([x + diameter / 2 * np.cos(turn), 0.05 + diameter / 2 * np.sin(turn), z], -1).reshape(-1, 3)


def findings_of(mesh, shapes, keep=True):
    planted = Collider(tuple(shapes), "auto", 10.0, features=FeatureWish(keep))
    return {one.code: one for one in validate(scene_of(mesh), {"body": planted}).findings}


def test_every_shelf_is_level_to_a_tenth_of_a_millimetre():
    shapes = kept(bookcase())
    spots = np.random.default_rng(0).uniform((0.03, 0.016, 0), (0.77, 0.288, 0), (300, 3))
    for height in (0.018, 0.346, 0.674, 1.002):
        assert not covered(spots + np.multiply(UP, height + 1e-4), shapes).any()
        assert covered(spots + np.multiply(UP, height - 1e-4), shapes).mean() > 0.98
    assert len(shapes) <= 8


def test_supports_are_level_in_the_items_frame_and_not_in_the_bodys():
    turn = frame(rotation_about((1, 0, 0), np.pi / 2))
    scene = scene_of(transform_mesh(np.linalg.inv(turn), bookcase()), item_from_body=turn)
    features = validate(scene, make(scene).record).evidence["body"].features
    assert features.support_error_m.value < 1e-4
    assert min(abs(features.support_error_m.at_m[1] - height) for height in (0.018, 0.346, 0.674, 1.002)) < 1e-6


def test_a_pin_of_95_percent_goes_to_the_floor_of_every_bore():
    shapes = kept(drilled())
    assert not any(covered(pin(x, 0.95 * diameter), shapes).any() for x, diameter in BORES.items())


def test_a_small_bore_is_found_in_a_large_plate():
    shapes = kept(mesh_of(block((1, 0.6, 0.05)) - post(0.0064, 0.1, (0.1, 0.05, -0.01))))
    assert not covered(pin(0.1, 0.95 * 0.0064, low=0), shapes).any()


def test_one_key_gives_the_fewest_hulls_and_only_remarks_on_what_is_lost():
    scene = scene_of(drilled())
    made = make(scene, keep_features=False).record
    assert len(made["body"].shapes) < len(make(scene).record["body"].shapes)
    assert ("collider_gap_lost", "info") in {(one.code, one.severity) for one in validate(scene, made).findings}


def test_under_max_hulls_the_widest_stay_and_the_warning_says_where_the_others_are():
    solid = block((0.6, 0.1, 0.05))
    for x, diameter in BORES.items():
        solid -= post(0.004 + diameter / 2, 0.07, (x, 0.05, -0.01))
    scene = scene_of(mesh_of(solid))
    made = make(scene, max_hulls=6).record
    checked = validate(scene, made)
    (warning,) = [one for one in checked.findings if one.code == "collider_gap_lost"]
    lost = {round(one.at_m[0], 2) for one in checked.evidence["body"].features.lost if one.kind == "bore"}
    assert len(made["body"].shapes) <= 6 and not made["body"].keeps_every_feature
    assert lost in ({0.04}, {0.04, 0.1}, {0.04, 0.1, 0.17})
    assert warning.severity == "warning" and "a bore of 6.9" in warning.message and warning.spot.body == "body"
    assert not covered(pin(0.25, 0.95 * 0.019, low=0), made["body"].shapes).any()


@pytest.mark.parametrize("sides", [3, 4, 8])
def test_a_thin_bar_on_a_large_body_stays(sides):
    shapes = kept(mesh_of(block((2, 1, 0.5)) + post(0.004, 0.04, (1, 0.5, 0.495), sides)))
    assert covered(np.linspace((1, 0.5, 0.505), (1, 0.5, 0.528), 20), shapes).all()


def test_a_thin_vessel_has_no_slit():
    outer = Manifold.cylinder(0.08, 0.03, 0.045, 64)
    shapes = kept(mesh_of(outer - Manifold.cylinder(0.08, 0.029, 0.044, 64).translate((0, 0, 0.001))))
    turn, z = np.random.default_rng(0).uniform((0, 0.003), (2 * np.pi, 0.078), (1500, 2)).T
    across = 0.0295 + 0.015 * z / 0.08 + np.linspace(-0.002, 0.002, 21)[:, None]
    lines = np.stack([across * np.cos(turn), across * np.sin(turn), 0 * across + z], -1)
    assert covered(lines.reshape(-1, 3), shapes).reshape(21, -1).any(axis=0).mean() > 0.995


@pytest.mark.parametrize("mesh", [trapezoid(0.003), without_faces(trapezoid(0.003), lambda at: at[:, 2] < 0.0029)])
def test_no_hull_of_a_plate_or_a_sheet_is_too_oblong(mesh):
    hulls = [shape for shape in make(scene_of(mesh)).record["body"].shapes if isinstance(shape, Hull)]
    assert all(oblongness(polytope_of(hull_mesh(hull.vertices))) <= 100 for hull in hulls)
    assert "collider_oblong" in findings_of(trapezoid(0.003), [Hull(trapezoid(0.003).vertices)])


def test_a_hull_that_a_cut_has_left_oblong_is_mended():
    mesh = trapezoid(0.003)
    request = ColliderRequest(mesh, None, 0.016, features=FeatureWish(True))
    assert findings_of(mesh, mended(request, request.met_by((Hull(mesh.vertices),))).shapes) == {}


def test_a_rough_ball_is_one_sphere():
    ball = mesh_of(Manifold.sphere(0.03, 48))
    rough = ball.vertices * (1 + 0.012 * np.sin(150 * ball.vertices).prod(axis=1, keepdims=True))
    assert [shape.kind for shape in kept(Mesh(rough, ball.faces))] == ["sphere"]


@pytest.mark.parametrize(
    ("solid", "cylinders"),
    [
        (post(0.07, 0.1, (0, 0, 0)) - post(0.062, 0.004, (0, 0, 0.096)), 1),
        (post(0.07, 0.15, (0, 0, 0)) + post(0.025, 0.2, (0, 0, 0)), 1),
        (post(0.1, 0.04, (0, 0, 0)) + post(0.024, 0.25, (0, 0, 0)) + post(0.1, 0.04, (0, 0, 0.21)), 2),
        (post(0.1, 0.03, (0, 0, 0)) - post(0.01, 0.03, (0, 0, 0)), 0),
    ],
    ids=["can", "bottle", "dumbbell", "bored wheel"],
)
def test_a_round_body_rolls_on_cylinders_or_on_a_rim(solid, cylinders):
    shapes = kept(mesh_of(solid))
    radius = solid.bounding_box()[3]
    turns = np.linspace(0, 2 * np.pi, 500)
    points = np.vstack([convex_points(shape, 512) for shape in shapes])
    reaches = (points[:, :2] @ [np.cos(turns), np.sin(turns)]).max(axis=0)
    assert np.ptp(reaches) < 4e-4 * radius
    assert (
        sum(isinstance(one, Primitive) and one.kind == "cylinder" and one.size_m[0] > 0.9 * radius for one in shapes)
        == cylinders
    )


def test_a_hexagonal_bar_is_not_round():
    bar = mesh_of(post(0.02, 0.2, (0, 0, 0), sides=6))
    assert measure_features(bar, None, kept(bar), UP).holding_slope_deg is None


def test_each_figure_matches_its_closed_form():
    assert measure_features(CUBE, None, [box((0.5, 0.5, 0.503))], UP).support_error_m.value == pytest.approx(0.003)
    slot = mesh_of(block((0.1, 0.1, 0.1)) - block((0.02, 0.2, 0.08), (0.04, -0.05, 0.02)))
    jaws = [box((0.021, 0.05, 0.05), (x, 0.05, 0.05)) for x in (0.021, 0.079)]
    assert measure_features(slot, None, jaws, UP).room_kept.value == pytest.approx(0.8)
    plate = mesh_of(block((1, 1, 0.002)))
    halves = [box((0.24, 0.5, 0.001), (x, 0.5, 0.001)) for x in (0.24, 0.76)]
    assert measure_features(plate, None, halves, UP).open_walls.value == pytest.approx(0.04, abs=0.006)
    can = post(0.06, 0.1, (0, 0, 0), 96)
    prism = measure_features(mesh_of(can), None, [Hull(mesh_of(post(0.06, 0.1, (0, 0, 0), 12)).vertices)], UP)
    assert prism.holding_slope_deg.value == pytest.approx(15, abs=1)
    assert prism.oblongness.value == pytest.approx(np.hypot(0.03, 0.05) / (0.03 * np.cos(np.pi / 12)))


def test_each_lost_feature_is_a_warning_with_its_place():
    door = mesh_of(block((0.6, 0.02, 1.2)) + block((0.01, 0.03, 0.01), (0.5, 0.015, 0.6)))
    lost = findings_of(door, [box((0.3, 0.01, 0.6), (0.3, 0.01, 0.6))])["collider_wall_lost"]
    assert lost.severity == "warning" and lost.spot.point_m == pytest.approx((0.505, 0.04, 0.605), abs=0.006)
    assert findings_of(CUBE, [box((0.5, 0.5, 0.5003))])["collider_support_lost"].actual == "0.30 mm"
    assert findings_of(drilled(), [Hull(drilled().vertices)])["collider_gap_lost"].actual == "0%"
    ball = mesh_of(Manifold.sphere(0.03, 48))
    assert "collider_not_round" in findings_of(ball, [Hull(mesh_of(Manifold.sphere(0.03, 8)).vertices)])


def test_the_evidence_says_when_the_excess_is_only_an_estimate():
    ball = mesh_of(Manifold.sphere(0.5, 96))
    holed = without_faces(ball, lambda centres: np.arange(len(centres)) % 25 == 0)
    sphere = {"body": Collider((Primitive("sphere", (0.5,), frame()),), "auto", 0.05)}
    closed, ragged = (validate(scene_of(mesh), sphere).evidence["body"] for mesh in (ball, holed))
    assert closed.measured.excess_is_proven and "estimate" not in closed.distance
    assert not ragged.measured.excess_is_proven and "the excess is an estimate" in ragged.distance


def test_a_far_too_fine_tolerance_is_refused_without_a_search_at_it(monkeypatch):
    tried = []
    attempt = decomposing._attempt
    monkeypatch.setattr(
        decomposing, "_attempt", lambda one, *more: tried.append(one.tolerance_m) or attempt(one, *more)
    )
    request = ColliderRequest(
        mesh_of(Manifold.sphere(0.5, 96) - Manifold.sphere(0.45, 96).translate((0, 0, 0.2))), None, 1e-4
    )
    with pytest.raises(CheckError, match="is attainable"):
        decomposing.auto_collider(request)
    assert min(tried) > 0.003
    assert len(decomposing.auto_collider(replace(request, source=bookcase())).shapes) <= 8
