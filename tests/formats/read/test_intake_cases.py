"""Files as data sets and exporters ship them, each with its right result."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import afb_dag
from tests.libraries import write

CASES = Path(__file__).parents[2] / "cases/intake"
SETTINGS = {
    "items.csv": "name,absent_meshes,repairs_fill_voids,longest_side_mm,mass_kg\n"
    "pn_missing,part-2.obj,,,\nsolid_leak,,true,,\nsolid_shell,,true,,\nsized,,,90,0.2\n"
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    library = write(shutil.copytree(CASES, tmp_path_factory.mktemp("intake") / "library"), SETTINGS)
    shutil.copy(CASES / "inner-skin/gen_leak.glb", library / "solid_leak.glb")
    shutil.copy(CASES / "inner-skin/gen_shell.glb", library / "solid_shell.glb")
    shutil.copy(CASES / "normalised-size/gen_big.glb", library / "sized.glb")
    return afb_dag.build(library, jobs=1)


def warnings(item):
    return {finding.code: finding for finding in item.findings if finding.severity != "info"}


@pytest.mark.parametrize(
    ("name", "size_m", "mass_kg"),
    [
        ("1234", (0.06, 0.06, 0.04), 0.144),
        ("pn_missing", (0.06, 0.06, 0.04), 0.144),
        ("sw_empty_stl", (0.15, 0.06, 0.05), 0.4536),
        ("cart", (0.1, 0.1, 0.05), 0.5),
        ("gz_crate", (0.1, 0.1, 0.1), 0.25),
        ("gltf-hidden-node", (0.1, 0.1, 0.1), 1),
        ("step-external", (0.1, 0.06, 0.21), 0.14),
        ("step-part-external", (0.1, 0.06, 0.21), 0.14),
        ("step-hidden", (0.1, 0.06, 0.01), 0.06),
        ("usd-skel", (0.1, 0.1, 0.3), 3),
        ("dae-unnamed-param", (0.1, 0.2, 0.3), 6),
        ("dae-x-up", (0.2, 0.04, 0.3), 2.4),
        ("open-cupboard", (0.5, 0.8, 0.9), 25),
        ("solid_leak", (0.08, 0.08, 0.08), 0.266),
        ("solid_shell", (0.08, 0.08, 0.08), 0.266),
        ("sized", (0.09, 0.09, 0.09), 0.2),
    ],
)
def test_size_and_mass(built, name, size_m, mass_kg):
    figures = built[name].figures
    assert np.array([figures[f"size_{axis}_m"] for axis in "xyz"]) == pytest.approx(size_m, rel=1e-3)
    assert figures["mass_kg"] == pytest.approx(mass_kg, rel=0.005)


def test_nothing_in_a_model_s_folder_is_an_item_of_its_own(built):
    assert len(built.items) == 20
    assert [item.name for item in built.items if item.status != "draft"] == []


@pytest.mark.parametrize("name", ["gen_leak", "gen_shell", "gen_weighed"])
def test_an_inner_skin_is_reported_until_it_is_settled(built, name):
    assert warnings(built[name])["mostly_void"].actual == "96%"
    assert "mostly_void" not in warnings(built["solid_leak"])
    assert built["solid_leak"].figures["hulls"] == 1


def test_what_is_left_out_or_doubtful_is_named(built):
    assert "size_looks_normalised" in warnings(built["gen_big"])
    assert warnings(built["sized"]) == {}
    assert "tool.STL" in warnings(built["sw_empty_stl"])["mesh_left_out"].message
    assert "part-2.obj" in warnings(built["pn_missing"])["mesh_left_out"].message
    assert (built["gen_big"].figures["mass_guessed"], built["sized"].figures["mass_guessed"]) == (True, False)


def test_step_parts_go_by_their_products(built):
    outputs = afb_dag.Outputs(built.out)
    for name, parts in (("step-external", ["plate", "post"]), ("step-hidden", ["plate"])):
        assert [part.name for part in outputs.record(name, "source_geometry").bodies[0].parts] == parts
