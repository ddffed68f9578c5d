import csv
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.geometry.meshes import body_surface
from afb_dag.geometry.repair.solidify import repair
from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.files import Files
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Body
from afb_dag.model.settings.mass import MassSettings
from afb_dag.model.settings.source import SourceSettings
from afb_dag.stages.source_geometry import source_geometry
from tests.physics.mass.builders import MEASURED, SIDES, box, box_tensor, codes, geometry, run_mass, sole

VOLUME = SIDES.prod()
TWO = {"base": {"a": box()}, "lid": {"b": box(SIDES / [1, 1, 3], (0, 0, 0.2))}}


def close(actual, expected):
    return np.allclose(actual, expected, rtol=0, atol=1e-9 * np.abs(expected).max())


def with_source(inertial, scale=1.0):
    return geometry(box(), scale, inertials={"body": inertial})


@pytest.mark.parametrize(
    ("keys", "kg", "method"),
    [
        ({}, 1000 * VOLUME, "material_prior"),
        ({"material": "Stainless steel"}, 7900 * VOLUME, "material_prior"),
        ({"mass": {"density_kg_m3": 500}}, 500 * VOLUME, "stated"),
        ({"mass": {"kg": 2}, "material": "abs"}, 2, "stated"),
        ({"mass": 2}, 2, "stated"),
    ],
)
def test_each_plain_source_gives_the_closed_form_but_no_evidence(keys, kg, method):
    result = run_mass(box(centre=(1, 2, 3)), **keys)
    assert not result.findings
    assert close(sole(result).inertial.inertia_kg_m2, box_tensor(kg))
    assert close(sole(result).inertial.centre_m, [1, 2, 3])
    assert sole(result).claim.method == method
    assert sole(result).claim.refusal


@pytest.mark.parametrize("left_out", [None, "uncertainty_kg", "method", "evidence"])
def test_approval_needs_uncertainty_method_and_evidence(folder, left_out):
    mass = {key: value for key, value in {"kg": 2, "uncertainty_kg": 0.1, **MEASURED}.items() if key != left_out}
    refusal = sole(run_mass(box(), folder, mass=mass)).claim.refusal
    assert f"`mass.{left_out}`" in refusal if left_out else not refusal


def test_a_prior_stays_a_prior_whatever_method_is_written(folder):
    assert "only a prior" in sole(run_mass(box(), folder, material="abs", mass=MEASURED)).claim.refusal


def test_measured_density_carries_its_uncertainty_through(folder):
    claim = sole(run_mass(box(), folder, mass={"density_kg_m3": 500, "uncertainty_kg_m3": 50, **MEASURED})).claim
    assert (claim.method, claim.refusal) == ("computed_from_measured_density", "")
    assert claim.values["uncertainty"]["mass_range_kg"] == pytest.approx([2.7, 3.3])
    assert np.array(claim.values["uncertainty"]["inertia_kg_m2"]) == pytest.approx(box_tensor(0.3), rel=1e-4)


def test_missing_evidence_blocks(tmp_path):
    with pytest.raises(InputError, match=r"scale\.txt does not exist"):
        run_mass(box(), tmp_path, mass={"kg": 2, **MEASURED})


def test_tensor_is_turned_from_its_frame_into_the_bodys():
    shapes = geometry(box(), frames={"body": frame(rotation_about([1, 0, 0], np.pi / 2), (0, 0, 0.1))})
    mass = {"kg": 2, "centre_m": [0, 0.01, 0], "inertia_kg_m2": [0.016, 0.02, 0.008], "rpy_deg": [0, 0, 90]}
    result = run_mass(shapes, mass=mass)
    assert not result.findings
    assert close(sole(result).inertial.inertia_kg_m2, np.diag([0.02, 0.008, 0.016]))
    assert close(sole(result).inertial.centre_m, [0, -0.1, -0.01])


def test_a_centre_near_one_end_narrows_the_tensor_to_fit():
    result = run_mass(box(), mass={"kg": 2, "centre_m": [0, 0.095, 0.145], "uncertainty_centre_m": 0.002})
    assert not result.findings
    assert sole(result).inertial.inertia_kg_m2[0, 0] < box_tensor(2)[0, 0]
    assert sole(result).claim.values["uncertainty"]["centre_m"] == pytest.approx([0.002] * 3)


@pytest.mark.parametrize(
    ("mass", "code"),
    [
        ({"kg": 2000}, "density_too_high"),
        ({"kg": 0.001}, "density_too_low"),
        ({"kg": 2, "centre_m": [5, 0, 0]}, "centre_outside_hull"),
        ({"kg": 2, "centre_m": [0, 0, 0], "inertia_kg_m2": [1, 1, 1]}, "inertia_too_large"),
    ],
)
def test_a_users_implausible_values_fail_and_cannot_be_approved(folder, mass, code):
    result = run_mass(box(), folder, mass={**mass, "uncertainty_kg": 1e-4, **MEASURED})
    assert codes(result) == {code: "error"}
    assert result.findings[0].message in sole(result).claim.refusal


def test_a_users_impossible_tensor_makes_no_record():
    with pytest.raises(CheckError, match="triangle"):
        run_mass(box(), mass={"kg": 2, "centre_m": [0, 0, 0], "inertia_kg_m2": [0.001, 0.001, 0.009]})


def test_heavier_than_its_material_warns_and_hollow_does_not():
    assert codes(run_mass(box(), material="abs", mass=40)) == {"mass_exceeds_material": "warning"}
    assert not run_mass(box(), material="steel", mass=0.1).findings


@pytest.mark.parametrize(
    "mass",
    [
        {"kg": 1, "density_kg_m3": 1},
        {"kg": 0.118, "uncertainty_kg": 1},
        {"kg": 1, "inertia_kg_m2": [1, 1, 1]},
        {"kg": 1, "centre_m": [0, 0, 0], "inertia_kg_m2": [1, 1]},
        {"kg": 1, "distribution": "shell"},
        {"kg": 1, "from_source": True},
        {"kg": 1, "method": "prior"},
    ],
)
def test_contradictory_settings_are_refused(mass):
    with pytest.raises(ValidationError):
        MassSettings(**mass)


@pytest.mark.parametrize(("policy", "mass_power", "tensor_power"), [("keep_density", 3, 5), ("keep_mass", 0, 2)])
@pytest.mark.parametrize(
    "mass",
    [
        {"kg": 2},
        {"density_kg_m3": 700},
        {"kg": 2, "wall_mm": 5},
        {"kg": 2, "centre_m": [0, 0.01, 0], "inertia_kg_m2": [0.02, 0.016, 0.008]},
        {"kg": 2, "components": {"slug": {"density_kg_m3": 8000, "radius_m": 0.02, "centre_m": [0, 0, 0.1]}}},
    ],
)
def test_rescaling_follows_the_powers(mass, policy, mass_power, tensor_power):
    before = sole(run_mass(box(), mass=mass)).inertial
    after = sole(run_mass(box(), mass=mass, scale=2, on_rescale=policy)).inertial
    assert close(after.mass_kg, before.mass_kg * 2**mass_power)
    assert after.centre_m == pytest.approx(2 * before.centre_m, abs=1e-11)
    assert close(after.inertia_kg_m2, before.inertia_kg_m2 * 2**tensor_power)


def test_non_uniform_scale_integrates_again():
    found = sole(run_mass(box(), mass=2, scale=[1, 2, 3], on_rescale="keep_density")).inertial
    assert close(found.inertia_kg_m2, box_tensor(12, SIDES * [1, 2, 3]))


def test_rescaling_is_never_chosen_silently():
    with pytest.raises(InputError, match=r"mass\.kg.*keep_density.*8 times.*keep_mass"):
        run_mass(box(), mass=2, scale=2)
    with pytest.raises(InputError, match="source file"):
        run_mass(with_source(Inertial(2.0, np.zeros(3), box_tensor(2, 2 * SIDES)), 2))
    assert close(sole(run_mass(box(), scale=2)).inertial.mass_kg, 8000 * VOLUME)


def test_sound_source_values_are_kept_and_can_be_vouched_for(folder):
    source = Inertial(2.0, np.array([0, 0, 0.02]), box_tensor(1.5))
    plain = run_mass(with_source(source))
    assert not plain.findings
    assert close(sole(plain).inertial.inertia_kg_m2, source.inertia_kg_m2)
    assert "from_source" in sole(plain).claim.refusal
    vouched = run_mass(with_source(source), folder, mass={"from_source": True, "uncertainty_percent": 5, **MEASURED})
    assert not sole(vouched).claim.refusal
    assert close(sole(run_mass(with_source(source), mass=4)).inertial.inertia_kg_m2, box_tensor(3))


@pytest.mark.parametrize(
    ("kg", "centre", "tensor"),
    [
        (2.0, 0, np.eye(3)),
        (2.0, 0, 0.01 * np.eye(3)),
        (2.0, 5, box_tensor(2)),
        (3e5, 0, box_tensor(3e5)),
        (1e-5, 0, box_tensor(1e-5)),
    ],
)
def test_admissible_source_values_are_kept_with_a_warning(kg, centre, tensor):
    shapes = with_source(Inertial(kg, np.full(3, float(centre)), tensor))
    result = run_mass(shapes)
    assert codes(result) == {"source_inertial_implausible": "warning"}
    assert close(sole(result).inertial.inertia_kg_m2, tensor)
    assert sole(result).inertial.mass_kg == kg
    assert close(sole(run_mass(shapes, mass=3)).inertial.inertia_kg_m2, box_tensor(3))


def test_a_named_material_s_range_allows_for_a_hollow_object():
    def lowest_kg(**settings):
        return sole(run_mass(with_source(None), material="steel", **settings)).claim.values["uncertainty"][
            "mass_range_kg"
        ][0]

    assert lowest_kg() == pytest.approx(0.006 * 35)
    assert lowest_kg(mass={"distribution": "uniform"}) > 0.006 * 7000


@pytest.mark.parametrize(
    ("kg", "centre", "tensor", "kept_kg"),
    [(2.0, 0, np.diag([1e-3, 1e-3, 9e-3]), 2), (2.0, 0, np.zeros((3, 3)), 2), (-1.0, 0, box_tensor(2), 6)],
)
def test_faulty_source_values_give_a_warning_and_a_sound_proposal(kg, centre, tensor, kept_kg):
    shapes = with_source(Inertial(kg, np.full(3, float(centre)), tensor))
    result = run_mass(shapes)
    assert codes(result) == {"source_inertial_replaced": "warning"}
    assert close(sole(result).inertial.inertia_kg_m2, box_tensor(kept_kg))
    assert not run_mass(shapes, mass=3).findings


def test_vouching_for_impossible_source_values_fails():
    with pytest.raises(CheckError, match="placeholder"):
        run_mass(with_source(Inertial(2.0, np.zeros(3), np.eye(3))), mass={"from_source": True})


def masses(result):
    return [body.inertial.mass_kg for body in result.record.bodies.values()]


def test_an_items_mass_is_shared_among_its_bodies():
    assert masses(run_mass(TWO, mass=4)) == pytest.approx([3, 1])
    assert masses(run_mass(TWO, mass={"density_kg_m3": 100})) == pytest.approx([0.6, 0.2])
    assert masses(run_mass(TWO, mass=4, bodies={"lid": {"mass": 0.5}})) == pytest.approx([3.5, 0.5])
    assert masses(run_mass(TWO, bodies={"lid": {"material": "cork"}})) == pytest.approx([6, 0.4])


def test_sound_source_masses_set_the_shares():
    lid = Inertial(1.0, np.array([0, 0, 0.2]), box_tensor(1, SIDES / [1, 1, 3]))
    shapes = geometry(TWO, inertials={"base": Inertial(1.0, np.zeros(3), box_tensor(1)), "lid": lid})
    assert masses(run_mass(shapes, mass=4)) == pytest.approx([2, 2])


@pytest.mark.parametrize("bodies", [{"lid": {"mass": 5}}, {"lid": {"mass": 1}, "base": {"mass": 1}}])
def test_bodies_must_fit_the_total(bodies):
    with pytest.raises(CheckError, match=r"`mass\.kg` is 4 kg"):
        run_mass(TWO, mass=4, bodies=bodies)


def test_unplaceable_settings_name_the_bodies():
    for keys in ({"mass": {"kg": 4, "centre_m": [0, 0, 0]}}, {"bodies": {"lit": {"mass": 1}}}):
        with pytest.raises(InputError, match="base, lid"):
            run_mass(TWO, **keys)


def test_without_a_solid_only_a_stated_tensor_will_do():
    scene, solids = geometry(box())
    shapes = scene, {"body": replace(solids["body"], solid=None)}
    with pytest.raises(CheckError, match="no solid"):
        run_mass(shapes, mass=2)
    assert not run_mass(shapes, mass={"kg": 2, "centre_m": [0, 0, 0], "inertia_kg_m2": box_tensor(2).tolist()}).findings


def test_mass_on_a_bare_frame_is_not_dropped_silently():
    scene, solids = geometry(box())
    frames = (
        Body(name, (), inertial=Inertial(kg, np.zeros(3), np.eye(3))) for name, kg in (("cell", 1.0), ("tcp", 1e-4))
    )
    result = run_mass((replace(scene, bodies=(*scene.bodies, *frames)), solids))
    assert [(finding.code, finding.place) for finding in result.findings] == [("frame_mass_left_out", "cell")]


def test_the_weighed_ycb_objects_are_plausible_and_fail_in_grams(corpus):
    with open(corpus / "index.csv", encoding="utf-8") as index:
        rows = [row for row in csv.DictReader(index) if row["measured_mass_kg"]]
    assert rows
    for row in rows:
        settings = SourceSettings(suffix=".obj", unit=row["unit"], up_axis=row["up_axis"])
        scene = source_geometry(Files.around(corpus / row["path"]), source=settings).record
        shapes = scene, {"body": repair(body_surface(scene.bodies[0]))}
        assert not run_mass(shapes, mass=row["measured_mass_kg"]).findings, row["name"]
        assert codes(run_mass(shapes, mass=1000 * float(row["measured_mass_kg"]))) == {"density_too_high": "error"}


def test_an_appearance_mesh_has_no_mass():
    assert not run_mass(box(), profile="appearance_mesh").record.bodies
