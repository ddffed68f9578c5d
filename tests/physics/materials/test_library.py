import pytest
from pydantic import ValidationError

from afb_dag.model.errors import InputError
from afb_dag.model.settings.materials import MaterialDefinition
from afb_dag.physics.materials.library import built_in, find_material
from tests.libraries import add_box, items_of, write


def test_every_built_in_range_is_valid_and_has_a_source():
    materials = {material.name: material for material in built_in().values()}
    assert len(materials) >= 30
    for material in materials.values():
        MaterialDefinition(**{key: prior.span for key, prior in material.priors.items()})
        assert all("model-estimated" in prior.source for prior in material.priors.values())
        static, dynamic = (material.prior(key).span for key in ("static_friction", "dynamic_friction"))
        assert all(moving <= resting for moving, resting in zip(dynamic, static, strict=True))


def test_only_tabulated_properties_cite_the_table():
    glass = find_material("glass", {})
    assert "Glass, soda lime" in glass.prior("density_kg_m3").source
    assert "not measured" in glass.prior("static_friction").source


@pytest.mark.parametrize(("typed", "name"), [(" ABS", "abs"), ("Aluminum", "aluminium"), ("cast-iron", "cast_iron")])
def test_names_are_found_as_users_type_them(typed, name):
    assert find_material(typed, {}).name == name


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean `steel`"):
        find_material("steeel", {})


def test_a_library_extends_and_overrides():
    custom = {
        "Printed PLA": MaterialDefinition(like="pla", density_kg_m3=[400, 600], source="our printer"),
        "steel": MaterialDefinition(static_friction=0.7),
    }
    printed, steel = find_material("printed_pla", custom), find_material("steel", custom)
    assert (printed.prior("density_kg_m3").span, printed.prior("density_kg_m3").source) == (
        (400, 500, 600),
        "our printer",
    )
    assert printed.prior("restitution") == built_in()["pla"].prior("restitution")
    assert steel.prior("static_friction").span == (0.7, 0.7, 0.7)
    assert steel.prior("density_kg_m3") == built_in()["steel"].prior("density_kg_m3")


@pytest.mark.parametrize(
    "values", [{"density_kg_m3": [2, 1]}, {"restitution": 1.2}, {"emissivity": [0, 0.1, 0.2, 0.3]}]
)
def test_impossible_ranges_are_refused(values):
    with pytest.raises(ValidationError):
        MaterialDefinition(**values)


@pytest.mark.parametrize(
    ("defined", "typed", "mass_kg"),
    [
        ("aluminium", "aluminum", 0.252),
        ("aluminum", "Aluminium", 0.252),
        ("aluminium", "bracket_alloy", 0.252),
        ("hardwood", "oak", 0.252),
        ("unknown", None, 0.252),
        ("oak", "beech", 0.00024 * find_material("hardwood", {}).prior("density_kg_m3").span[1]),
    ],
)
def test_a_library_s_own_definition_holds_under_every_name(tmp_path, defined, typed, mass_kg):
    own = f"  {defined}: {{density_kg_m3: 1050, source: an example}}\n"
    own += "  bracket_alloy: {like: aluminum, restitution: 0.1, source: an example}\n"
    add_box(write(tmp_path, {"library.yaml": f"materials:\n{own}"}), "box", f"material: {typed}" if typed else "")
    settings = items_of(tmp_path)["box"].settings
    custom = {name: MaterialDefinition(**values) for name, values in settings["custom_materials"].items()}
    assert 0.00024 * find_material(typed, custom).prior("density_kg_m3").span[1] == pytest.approx(mass_kg)
