import mujoco
import numpy as np
import pytest
from scipy import stats

from afb_dag.model.errors import UsageError
from afb_dag.model.mass import Inertial
from afb_dag.physics.mass.checks import admissibility
from afb_dag.physics.mass.randomise import apply_sample
from afb_dag.physics.mass.sampling import CENTRE_COLUMNS, TENSOR_COLUMNS, sample_masses
from afb_dag.physics.materials.sampling import Draws, sample_contact
from tests.physics.mass.builders import SIDES, box, box_tensor, run_mass, run_materials, sole

DRAWS = Draws(seed=1, count=400)
SLUG = {"kg": 0.9, "uncertainty_kg": 0.5, "centre_m": [0, 0.02, 0.1], "uncertainty_centre_m": 0.01}


def columns(draws=DRAWS, **keys):
    return sample_masses(run_mass(box(), **keys).record.bodies, draws)["body"]


def test_draws_follow_the_triangular_distribution():
    assert stats.kstest(Draws(0, 5000).triangular("x", (1, 2, 5)), stats.triang(0.25, 1, 4).cdf).pvalue > 0.01
    assert (DRAWS.triangular("x", (3, 3, 3)) == 3).all()


def test_density_mass_and_inertia_move_together():
    table = columns(material="wood")
    assert 35 <= table["density_kg_m3"].min() < 150 and 800 < table["density_kg_m3"].max() <= 900
    assert table["mass_kg"] == pytest.approx(table["density_kg_m3"] * SIDES.prod())
    assert table["inertia_xx_kg_m2"] == pytest.approx(table["mass_kg"] * box_tensor(1)[0, 0])


def test_a_seed_fixes_the_rows_however_many_are_drawn():
    assert (columns(Draws(1, 10))["mass_kg"] == columns()["mass_kg"][:10]).all()
    assert (columns(Draws(2, 400))["mass_kg"] != columns()["mass_kg"]).all()


def test_every_row_is_admissible_even_where_a_piece_could_outweigh_the_total():
    table = columns(mass={"kg": 1, "uncertainty_kg": 0.01, "components": {"slug": SLUG}})
    assert np.abs(table["mass_kg"] - 1).max() <= 0.01
    assert table["centre_z_m"].std() > 0.005
    for row in range(DRAWS.count):
        tensor = np.zeros((3, 3))
        for column, (first, second) in TENSOR_COLUMNS.items():
            tensor[first, second] = tensor[second, first] = table[column][row]
        centre = np.array([table[column][row] for column in CENTRE_COLUMNS])
        assert not admissibility(Inertial(table["mass_kg"][row], centre, tensor), "row")


def test_bodies_that_share_a_total_keep_to_it():
    two = {"base": {"a": box()}, "lid": {"b": box(centre=(0, 0, 0.4))}}
    lid = {"lid": {"mass": {"kg": 1, "uncertainty_kg": 0.5}}}
    table = sample_masses(run_mass(two, mass=4, bodies=lid).record.bodies, DRAWS)
    assert table["lid"]["mass_kg"].std() > 0.1
    assert table["base"]["mass_kg"] + table["lid"]["mass_kg"] == pytest.approx(np.full(DRAWS.count, 4))


def test_dynamic_friction_is_never_above_static():
    contact = {"static_friction": [0.45, 0.55], "dynamic_friction": [0.1, 0.9]}
    table = sample_contact(sole(run_materials(box(), contact=contact)), DRAWS)
    assert (table["dynamic_friction"] <= table["static_friction"]).all()
    assert table["dynamic_friction"].std() > 0.05


def test_a_simple_body_takes_a_new_mass_but_explains_a_new_centre():
    inertial = '<inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>'
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><worldbody><body name="b"><freejoint/>{inertial}</body></worldbody></mujoco>'
    )

    def first_row(table):
        return {f"b.{key}": values[0] for key, values in table.items()} | {"b.dynamic_friction": 0.5}

    row = first_row(columns())
    apply_sample(model, row)
    assert model.body_subtreemass[1] == pytest.approx(row["b.mass_kg"])
    with pytest.raises(UsageError, match="simple = False"):
        apply_sample(model, first_row(columns(mass={"kg": 2, "components": {"slug": SLUG}})))
