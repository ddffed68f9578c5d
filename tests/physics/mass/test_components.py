import numpy as np
import pytest

from afb_dag.model.errors import CheckError, InputError
from tests.physics.mass.builders import MEASURED, box, box_tensor, codes, cup, run_mass, sole

HEAD, HANDLE = np.array([0.04, 0.1, 0.04]), np.array([0.3, 0.02, 0.02])
HAMMER = {"body": {"head": box(HEAD, (0.32, 0, 0)), "handle": box(HANDLE, (0.15, 0, 0))}}
WITHIN_HEAD = {"min_m": [0.3, -1, -1], "max_m": [1, 1, 1]}


def assert_hammer(result, head_kg, handle_kg):
    found, total = sole(result).inertial, head_kg + handle_kg
    reduced = head_kg * handle_kg / total * 0.17**2
    expected = box_tensor(head_kg, HEAD) + box_tensor(handle_kg, HANDLE) + np.diag([0, reduced, reduced])
    assert found.mass_kg == pytest.approx(total, rel=1e-9)
    assert found.centre_m == pytest.approx([(0.32 * head_kg + 0.15 * handle_kg) / total, 0, 0], abs=1e-10)
    assert found.inertia_kg_m2 == pytest.approx(expected, abs=1e-9 * expected.max())
    assert not result.findings


@pytest.mark.parametrize(
    "mass",
    [
        {"components": {"head": {"kg": 1.2}, "handle": {"kg": 0.09}}},
        {"components": {"steel": {"parts": "hea*", "density_kg_m3": 7500}, "wood": {"kg": 0.09}}},
        {"kg": 1.29, "components": {"head": {"kg": 1.2}}},
        {"density_kg_m3": 750, "components": {"steel": {"within": WITHIN_HEAD, "kg": 1.2}}},
        {"kg": 1.29, "components": {"head": {"kg": 1.2}, "handle": {"material": "wood"}}},
    ],
)
def test_every_way_to_state_the_hammer_gives_the_parallel_axis_result(mass):
    assert_hammer(run_mass(HAMMER, mass=mass), 1.2, 0.09)


def test_part_materials_make_the_prior():
    result = run_mass(HAMMER, material="hardwood", parts={"head": {"material": "steel"}})
    assert_hammer(result, 7850 * HEAD.prod(), 700 * HANDLE.prod())


def test_the_earlier_component_takes_an_overlap():
    deep = {"body": {"head": HAMMER["body"]["head"], "handle": box((0.33, 0.02, 0.02), (0.165, 0, 0))}}
    mass = {"components": {"head": {"density_kg_m3": 7500}, "handle": {"density_kg_m3": 750}}}
    assert_hammer(run_mass(deep, mass=mass), 1.2, 0.09)


def test_uncertain_components_move_the_centre_but_not_a_weighed_total(folder):
    mass = {"kg": 1.29, "uncertainty_kg": 1e-6, "components": {"head": {"kg": 1.2, "uncertainty_kg": 0.01}}, **MEASURED}
    claim = sole(run_mass(HAMMER, folder, mass=mass)).claim
    assert not claim.refusal
    assert claim.values["uncertainty"]["mass_range_kg"] == pytest.approx([1.289999, 1.290001])
    assert claim.values["uncertainty"]["centre_m"][0] == pytest.approx(0.01 * 0.17 / 1.29, rel=1e-3)


def test_one_prior_among_the_components_prevents_approval(folder):
    mass = {"kg": 1.4, "uncertainty_kg": 0.001, "components": {"head": {"material": "steel"}}, **MEASURED}
    assert "prior density of steel" in sole(run_mass(HAMMER, folder, mass=mass)).claim.refusal


@pytest.mark.parametrize(
    ("shape", "own"),
    [
        ({}, [0, 0, 0]),
        ({"box_m": [0.06, 0.03, 0.03]}, [1.5e-4, 3.75e-4, 3.75e-4]),
        ({"radius_m": 0.03}, [3.6e-4] * 3),
        ({"radius_m": 0.02, "length_m": 0.06, "rpy_deg": [0, 90, 0]}, [2e-4, 4e-4, 4e-4]),
        ({"inertia_kg_m2": [1e-4, 2e-4, 2e-4]}, [1e-4, 2e-4, 2e-4]),
    ],
)
def test_inserts_add_their_own_tensor(shape, own):
    found = sole(run_mass(box(), mass={"kg": 2, "components": {"cell": {"kg": 1, "centre_m": [0, 0, 0.1], **shape}}}))
    assert found.inertial.centre_m == pytest.approx([0, 0, 0.05])
    assert found.inertial.inertia_kg_m2 == pytest.approx(box_tensor(1) + np.diag(own) + np.diag([0.005, 0.005, 0]))


@pytest.mark.parametrize(
    ("mass", "error", "words"),
    [
        ({"components": {"a": {"parts": "haed", "kg": 1}}}, InputError, "head, handle"),
        ({"components": {"a": {"kg": 1}, "b": {"kg": 1}}}, InputError, "do not say where"),
        ({"components": {"a": {"within": {"min_m": [5, 5, 5], "max_m": [6, 6, 6]}}}}, InputError, "none of the solid"),
        ({"components": {"a": {"kg": 1, "centre_m": [320, 0, 0]}}}, CheckError, "outside the convex hull"),
        ({"kg": 1, "components": {"head": {"kg": 1.2}}}, CheckError, "nothing for the rest"),
        ({"kg": 2, "components": {"head": {"kg": 1.2}, "handle": {"kg": 0.09}}}, CheckError, "add up to 1.29"),
    ],
)
def test_faulty_components_are_explained(mass, error, words):
    with pytest.raises(error, match=words):
        run_mass(HAMMER, mass=mass)


def test_grams_in_one_component_fail():
    result = run_mass(HAMMER, mass={"components": {"head": {"kg": 1.2}, "handle": {"kg": 9}}})
    assert codes(result)["density_too_high"] == "error"


def test_each_configuration_has_its_own_record(folder):
    configurations = {
        "empty": None,
        "half full": {"fill": {"level_m": 0.06, "density_kg_m3": 1000, "uncertainty_kg_m3": 5}, **MEASURED},
        "weighted": {"inserts": {"slug": {"kg": 0.3, "centre_m": [0, 0, 0.02]}}},
    }
    mass = {"kg": 0.3, "uncertainty_kg": 0.001, **MEASURED}
    result = run_mass(cup(), folder, mass=mass, configurations=configurations)
    empty, height = result.record.configurations["empty"], sole(result).inertial.centre_m[2]
    half, weighted = (result.record.configurations[name]["body"] for name in ("half_full", "weighted"))
    assert not empty
    assert half.inertial.mass_kg == pytest.approx(0.62)
    assert half.inertial.centre_m[2] == pytest.approx((0.3 * height + 0.32 * 0.035) / 0.62)
    assert (half.claim.id, half.claim.refusal, half.rigid) == ("mass:body@half_full", "", False)
    assert "not claimed" in half.claim.values["dynamics"]
    assert codes(result) == {"dynamics_not_claimed": "info"}
    assert weighted.rigid
    assert weighted.inertial.centre_m[2] == pytest.approx((height + 0.02) / 2)
    assert "configurations.weighted.evidence" in weighted.claim.refusal


def test_a_level_above_the_rim_is_explained():
    with pytest.raises(InputError, match="below its rim"):
        run_mass(cup(), configurations={"full": {"fill": {"level_m": 60, "material": "water"}}})
