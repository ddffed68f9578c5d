import pytest
from pydantic import ValidationError

from afb_dag.model.claims import Review
from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.settings.materials import NonvisualSettings
from tests.physics.mass.builders import box, codes, run_materials, sole

TOOL = {"body": {"head": box(), "grip": box(centre=(0.1, 0, 0))}}
THERMAL_STATE = {"temperature_k": 350, "ambient_temperature_k": 293, "convection_w_m2_k": 10}
THERMAL_KEYS = ("thermal_conductivity_w_m_k", "heat_capacity_j_kg_k", "density_kg_m3", "emissivity")


@pytest.fixture
def measured(tmp_path):
    (tmp_path / "sheet.txt").write_text("An example data sheet.")
    return {"value": [0.4, 0.6], "conditions": "20 °C, dry", "method": "measured", "evidence": "sheet.txt"}


def blocking(result):
    return [claim.subject for claim in Review(result.record.nonvisual).pending if claim.refusal]


def test_a_prior_contact_names_its_pairing_and_can_be_accepted_on_review():
    claim = sole(run_materials(box(), material="rubber")).claim
    assert (claim.method, claim.refusal, claim.values["static_friction"]) == ("material_prior", "", 0.95)
    assert all(claim.values[key] for key in ("against", "condition", "model"))


@pytest.mark.parametrize(
    ("contact", "expected"),
    [
        ({"static_friction": 0.1}, (0.1, 0.1)),
        ({"dynamic_friction": 2}, (2, 2)),
        ({"static_friction": [0.6, 1]}, (0.8, 0.5)),
    ],
)
def test_a_prior_gives_way_to_a_stated_friction(contact, expected):
    found = sole(run_materials(box(), contact=contact))
    assert (found.static_friction, found.dynamic_friction) == expected


def test_dynamic_above_static_fails():
    with pytest.raises(CheckError, match="swapped"):
        run_materials(box(), contact={"static_friction": 0.3, "dynamic_friction": 0.5})


def test_a_measured_contact_needs_evidence_and_values():
    assert sole(run_materials(box(), contact={"static_friction": 0.7, "method": "measured"})).claim.refusal
    with pytest.raises(InputError, match="no coefficient"):
        run_materials(box(), contact={"method": "measured"})


def test_a_part_of_another_material_takes_the_pairing_but_not_the_values():
    contact = {"static_friction": 0.6, "against": "steel"}
    record = run_materials(TOOL, material="abs", contact=contact, parts={"grip": {"material": "rubber"}}).record
    assert list(record.parts) == ["grip"]
    assert (record.parts["grip"].static_friction, record.parts["grip"].claim.values["against"]) == (0.95, "steel")


def test_an_unknown_part_lists_the_parts():
    with pytest.raises(InputError, match="head, grip"):
        run_materials(TOOL, parts={"grips": {"material": "rubber"}})


def test_properties_that_no_sensor_needs_do_not_hold_up_a_release():
    result = run_materials(box(), nonvisual={"emissivity": 0.9})
    assert result.record.nonvisual[0].values["unit"] == "1"
    assert not Review(result.record.nonvisual).pending
    assert not result.findings


def test_a_thermal_sensor_needs_each_property_and_the_state(tmp_path, measured):
    tasks = {"look": {"sensors": "thermal"}}
    priors = run_materials(box(), material="steel", tasks=tasks)
    assert blocking(priors) == ["thermal_state", *(f"item/{key}" for key in THERMAL_KEYS)]
    assert codes(priors) == {"sensor_model_incomplete": "warning"}
    whole = dict.fromkeys(THERMAL_KEYS, measured) | {"thermal_state": THERMAL_STATE}
    assert not blocking(run_materials(box(), tmp_path, tasks=tasks, nonvisual=whole))
    for key in whole:
        partial = {name: value for name, value in whole.items() if name != key}
        assert [
            subject.removeprefix("item/")
            for subject in blocking(run_materials(box(), tmp_path, tasks=tasks, nonvisual=partial))
        ] == [key]
    other_grip = run_materials(TOOL, tmp_path, tasks=tasks, nonvisual=whole, parts={"grip": {"material": "rubber"}})
    assert blocking(other_grip) == [f"part/grip/{key}" for key in THERMAL_KEYS]


def test_every_band_of_a_sensor_must_be_covered(tmp_path, measured):
    nonvisual = {
        "acoustic_state": {"frequencies_hz": [500, 1000], "incidence": "normal", "medium": "air", "backing": "rigid"},
        "acoustic_absorption": [
            {**measured, "frequency_hz": 500, "incidence": "normal"},
            {**measured, "frequency_hz": 1000, "incidence": "random"},
        ],
        "electrical_state": {"frequencies_hz": [50], "excitation_v": 5, "boundary": "floating"},
        "relative_permittivity": [{**measured, "frequency_hz": 50}],
    }
    result = run_materials(
        box(), tmp_path, tasks={"probe": {"sensors": ["acoustic", "electrical"]}}, nonvisual=nonvisual
    )
    assert blocking(result) == ["item/acoustic_absorption@1000Hz@normal", "item/electrical_conductivity_s_m@50Hz"]


@pytest.mark.parametrize(
    "values",
    [
        {"emissivity": 1.1},
        {"heat_capacity_j_kg_k": 0},
        {"relative_permittivity": [{"value": 2, "frequency_hz": 1}] * 2},
    ],
)
def test_impossible_properties_are_refused(values):
    with pytest.raises(ValidationError):
        NonvisualSettings(**values)
