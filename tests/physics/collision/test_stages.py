"""The two stages: settings in, colliders and evidence out, with a planted fault for each check."""

import io
from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold
from PIL import Image
from pydantic import ValidationError

from afb_dag.geometry.canonical import canonical
from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import body_surface
from afb_dag.model.colliders import Collider, KeepClear, Region
from afb_dag.model.errors import CheckError, InputError, TransientError
from afb_dag.model.joints import Mechanism
from afb_dag.model.results import uncached
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.settings.collider import ColliderLimits, ColliderSettings
from afb_dag.model.settings.grasps import GraspSettings
from afb_dag.model.shapes import Hull
from afb_dag.model.solids import RepairedMesh, Solid
from afb_dag.physics.collision.measure import measure_collider
from afb_dag.stages.collider import collider
from afb_dag.stages.collider_validation import collider_validation
from tests.physics.collision.bodies import block, box, covered, mesh_of, window

CUBE = mesh_of(block((1, 1, 1), (-0.5, -0.5, -0.5)))


def scene_of(mesh, **fields):
    return Scene((Body("body", (Part("all", mesh),), **fields),))


def repaired(scene):
    surfaces = {body.name: canonical(body_surface(body)) for body in scene.bodies}
    return {name: RepairedMesh(mesh, "", Solid(mesh)) for name, mesh in surfaces.items()}


def make(scene, bodies=None, grasps=(), profile="simulation_closed_surface", **settings):
    return collider(
        scene,
        repaired(scene),
        Mechanism(),
        {},
        uncached,
        profile=profile,
        collider_settings=ColliderSettings(**settings),
        body_colliders=bodies or {},
        declared_grasps=grasps,
    )


def validate(scene, colliders, **limits):
    return collider_validation(repaired(scene), colliders, uncached, collider_limits=ColliderLimits(**limits))


def codes(result):
    """Without those of lost features, which go with most planted faults and have tests of their own."""
    return [one.code for one in result.findings if not one.code.endswith(("_lost", "_oblong"))]


def test_the_default_is_two_percent_and_passes_with_evidence_and_a_picture():
    scene = scene_of(window())
    made = make(scene)
    checked = validate(scene, made.record)
    assert made.record["body"].tolerance_m == pytest.approx(0.00216)
    assert (made.figures["hulls"], checked.findings) == (4, ())
    assert checked.evidence["body"].volume_ratio == pytest.approx(1, abs=1e-3)
    assert Image.open(io.BytesIO(checked.files[checked.evidence["body"].picture])).width == 600


def test_an_appearance_mesh_has_no_collider():
    assert make(scene_of(CUBE), profile="appearance_mesh").record == {}


def test_one_hull_over_an_opening_fails_though_the_one_way_error_is_small():
    scene = scene_of(window())
    checked = validate(scene, make(scene, method="Hull").record)
    measured = checked.evidence["body"].measured
    assert codes(checked) == ["collider_excess"]
    assert measured.surface_to_collider.rms_m < 0.001 and measured.collider_to_surface.rms_m > 0.015
    assert checked.figures["collider_error_mm"] == pytest.approx(50, rel=0.02)


def test_the_method_primitives_fits_one_to_each_shell():
    parts = block((1, 1, 1)) + Manifold.sphere(0.4, 48).translate((2, 0, 0))
    scene = scene_of(mesh_of(parts))
    made = make(scene, method="primitives").record
    assert sorted(shape.kind for shape in made["body"].shapes) == ["box", "sphere"]
    assert codes(validate(scene, made)) == []
    with pytest.raises(CheckError, match="limit is 1"):
        make(scene, method="primitives", max_hulls=1)


def test_the_sources_own_colliders_are_cut_to_the_engines_limit_and_measured():
    scene = scene_of(CUBE, colliders=(Hull(mesh_of(Manifold.sphere(0.5, 32)).vertices),))
    made = make(scene, method="source").record
    assert len(made["body"].shapes[0].vertices) <= 64
    assert codes(validate(scene, made)) == ["collider_missing", "hollow_disagreement"]
    with pytest.raises(InputError, match="no collider"):
        make(scene_of(CUBE), method="source")


def test_coacd_meets_the_tolerance_and_obeys_its_time_limit():
    scene = scene_of(mesh_of(block((1, 0.3, 0.3)) + block((0.3, 1, 0.3))))
    made = make(scene, method="coacd", tolerance_mm=100).record
    assert len(made["body"].shapes) > 1 and codes(validate(scene, made)) == []
    with pytest.raises(TransientError, match=r"within 0\.01 s"):
        make(scene, method="coacd", time_limit_s=0.01)


def test_volumes_follow_the_items_scale_and_the_bodys_frame():
    scene = scene_of(window(), item_from_body=frame(position=(1, 0, 0)))
    scene = replace(scene, item_from_authored=np.diag([2.0, 2.0, 2.0, 1.0]))
    opening = {"box": {"centre_m": (0.527, 0.027, 0), "size_m": (0.1, 0.04, 0.04), "rotation_deg": (0, 90, 0)}}
    middle = np.array([[0.054, 0.054, 0.002]])
    assert covered(middle, make(scene, tolerance_mm=60, keep_features=False).record["body"].shapes).all()
    made = make(scene, tolerance_mm=60, keep_clear=[opening]).record
    assert not covered(middle, made["body"].shapes).any()
    (clearance,) = validate(scene, made).evidence["body"].measured.clearances
    assert (clearance.name, clearance.origin, clearance.intrusion.bound_m) == ("keep_clear_1", "declared: a box", 0)
    assert 0 < clearance.gap_m <= 0.0101


def test_parts_and_grasps_name_regions_and_say_so():
    scene = Scene((Body("body", (Part("base", CUBE), Part("Knob_1", mesh_of(block((0.1,) * 3, (0.5, 0, 0)))))),))
    grasp = GraspSettings(position_m=(0.5, 0.5, 0), approach=(0, 0, -1))
    regions = [{"part": "Knob 1", "tolerance_mm": 2, "weight": 5}, {"grasp": {"name": "grasp_1"}}]
    knob, near_grasp = make(scene, grasps=(grasp,), regions=regions).record["body"].regions
    assert (knob.tolerance_m, knob.weight, knob.origin) == (0.002, 5, "declared: around the part Knob 1")
    assert covered(np.array([[0.61, 0.05, 0.05], [0.7, 0.05, 0.05]]), [knob.shape]).tolist() == [True, False]
    assert covered(np.array([[0.5, 0.52, 0]]), [near_grasp.shape]).all()


@pytest.mark.parametrize(
    ("region", "cause"), [({"part": "lid"}, "Choose from all"), ({"grasp": {"name": "top"}}, "none")]
)
def test_an_unknown_name_blocks_the_item(region, cause):
    with pytest.raises(InputError, match=cause):
        make(scene_of(CUBE), regions=[region])


def test_a_volume_typed_in_millimetres_is_reported_as_unused():
    made = make(scene_of(CUBE), keep_clear=[{"name": "bore", "sphere": {"centre_m": (400, 0, 0), "radius_m": 5}}])
    assert [(finding.code, finding.place) for finding in made.findings] == [("collider_volume_unused", "bore")]


def test_a_volume_takes_exactly_one_shape():
    with pytest.raises(ValidationError, match="exactly one of box, sphere, cylinder, part, grasp"):
        ColliderSettings(regions=[{"tolerance_mm": 1}])


def test_a_body_replaces_only_the_settings_that_it_gives():
    made = make(scene_of(CUBE), bodies={"body": ColliderSettings(method="hull")}, tolerance_mm=3).record["body"]
    assert (made.method, made.tolerance_m) == ("hull", 0.003)


def test_the_weighted_mean_square_matches_its_integral():
    # Only the top face is off, by 0.01. Near its rim the distance is to the collider's sides instead.
    top = Region("top", box((0.1, 0.1, 0.1), (0, 0, 0.5)), 0.02, weight=100)
    measured = measure_collider(CUBE, Collider((box((0.5, 0.5, 0.505), (0, 0, 0.005)),), "source", 0.02, (top,)))
    expected = 0.01**2 * (0.96 + 100 * 0.04 - 4 * 0.01 * 2 / 3) / (6 + 99 * 0.04)
    assert measured.surface_to_collider.mean_square_m2 == pytest.approx(expected, rel=0.02)
    assert measured.regions[0].excess.found_m == pytest.approx(0.01, abs=0.0004)
    assert measured.volume_m3 == pytest.approx(1.01)


def test_buried_faces_are_not_collider_surface():
    halves = (box((0.3, 0.5, 0.5), (-0.2, 0, 0)), box((0.3, 0.5, 0.5), (0.2, 0, 0)))
    reverse = measure_collider(CUBE, Collider(halves, "source", 0.02)).collider_to_surface
    assert reverse.rms_m < 1e-9 and reverse.normal_error_deg < 1e-3


FAT = box((0.51, 0.51, 0.51))
CORNER = box((0.1, 0.1, 0.1), (0.5, 0.5, 0.5))
TURNED = replace(box((0.5, 0.5, 0.5)), body_from_shape=frame([[1, -0.02, 0], [0.02, 1, 0], [0, 0, 1]]))


@pytest.mark.parametrize(
    ("planted", "limits", "expected"),
    [
        (Collider((FAT,), "source", 0.02), {}, []),
        (Collider((FAT,), "source", 0.017), {}, ["collider_excess"]),
        (Collider((box((0.5, 0.5, 0.47)),), "source", 0.02), {}, ["collider_missing"]),
        (Collider((FAT,), "source", 0.02, (Region("r", CORNER, 0.005),)), {}, ["collider_excess"]),
        (Collider((FAT,), "source", 0.02, (), (KeepClear("k", CORNER),)), {}, ["collider_blocks_clearance"]),
        (Collider((FAT,), "source", 0.02, (), (KeepClear("k", CORNER, required=False),)), {}, ["collider_wish_unmet"]),
        (Collider((box((0.5, 0.5, 0.5)),), "source", 0.02, (), (KeepClear("k", CORNER),)), {}, []),
        (Collider((FAT, Hull(CUBE.vertices * [1, 1, 0])), "source", 0.02), {}, ["collider_unusable_hull"]),
        (
            Collider((FAT, Hull(mesh_of(Manifold.sphere(0.1, 12)).vertices)), "source", 0.02),
            {},
            ["collider_unusable_hull"],
        ),
        (Collider((FAT,), "source", 0.02), {"max_rms_mm": 9}, ["collider_rms"]),
        (Collider((FAT,), "source", 0.02), {"max_volume_ratio": 1.05}, ["collider_volume_ratio"]),
        (Collider((TURNED,), "source", 0.02), {"max_normal_error_deg": 0.5}, ["collider_normal_error"]),
    ],
)
def test_each_planted_fault_gives_its_finding(planted, limits, expected):
    assert codes(validate(scene_of(CUBE), {"body": planted}, **limits)) == expected
