import csv
import io

import numpy as np
import pytest

import afb_dag
from afb_dag.library.starter import start_library
from afb_dag.model.settings.source import METRES_PER_UNIT
from tests.formats.read import samples
from tests.formats.read.samples import TETRA_FACES, TETRA_OBJ, TETRA_POINTS, bounds, lines, read, refusal
from tests.libraries import afb, box_obj, items_of, write

SILENT = {
    "a.usda": '#usda 1.0\ndef Mesh "m" {\n point3f[] points = [(0,0,0),(1,0,0),(0,2,0),(0,0,3)]\n'
    " int[] faceVertexCounts = [3,3,3,3]\n int[] faceVertexIndices = [0,2,1,0,1,3,0,3,2,1,2,3]\n}\n",
    "a.dae": samples.dae(),
    "a.3mf": samples.zip_3mf(samples.model_3mf(f'<object id="1">{samples.mesh_3mf()}</object>', keys="")),
}


@pytest.mark.parametrize("name", SILENT)
def test_the_user_s_default_wins_over_a_format_s_fallback(tmp_path, name):
    scene = read(tmp_path, name, SILENT[name], default_unit="dm", up_axis=None, default_up_axis="Z")
    assert bounds(scene)[1] == pytest.approx([0.1, 0.2, 0.3])
    assert (scene.conversion.unit_from, scene.findings) == ("default", ())
    assert read(tmp_path, name, SILENT[name], default_unit=None).conversion.unit_from == "format"


def test_the_longest_side_needs_no_unit_and_overrides_one(tmp_path):
    for name, content in (("a.obj", TETRA_OBJ), ("a.glb", samples.GltfBuilder().glb())):
        scene = read(tmp_path, name, content, default_unit=None, longest_side_mm=90)
        assert bounds(scene)[1] == pytest.approx([0.03, 0.06, 0.09])


def test_the_longest_side_and_a_scale_contradict_each_other(tmp_path):
    write(tmp_path, {"a/item.yaml": "longest_side_mm: 90\nscale: 2\n", "a/a.obj": TETRA_OBJ})
    assert "both set the size" in items_of(tmp_path)["a"].problem.message


@pytest.mark.parametrize("length", np.geomspace(1e-4, 1e6, 21).tolist())
def test_no_remedy_suggests_a_unit_that_makes_the_item_implausible(tmp_path, length):
    mesh = lines("v ", TETRA_POINTS * length / 3) + lines("f ", TETRA_FACES + 1)
    remedy = refusal(tmp_path, "a.obj", mesh, default_unit=None).remedy
    suggested = [metres for unit, metres in METRES_PER_UNIT.items() if f"`unit: {unit}`" in remedy]
    assert "`longest_side_mm`" in remedy
    assert all(0.003 <= metres * length <= 10.001 for metres in suggested)
    assert suggested or not 0.004 < length < 9000


def test_an_implausible_size_is_not_signed_until_it_is_stated(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    mass = "mass: {kg: 200000, uncertainty_kg: 1, method: measured, evidence: note.txt}\n"
    files = {"watch/item.yaml": mass, "watch/note.txt": "an example", "watch/a.obj": box_obj((12, 5, 4))}
    library = write(tmp_path / "library", files | {"library.yaml": "defaults: {unit: m, up_axis: Z}\n"})
    refused = afb("approve", library, "--all", "--yes")
    assert (refused.returncode, (library / "watch/approvals.json").exists()) == (1, False)
    assert "12 x 5 x 4 m" in refused.stdout
    (library / "watch/item.yaml").write_text(f"{mass}unit: m\n")
    assert "model-estimated" in afb("approve", library, "--all", "--yes").stdout
    assert afb_dag.load_catalog(library / "build").status[0] == "released"
    (library / "watch/item.yaml").write_text(mass)
    assert afb_dag.build(library)["watch"].status == "draft"


def test_init_lists_each_file_s_size_under_the_likely_units(tmp_path):
    start_library(write(tmp_path, {"a.obj": box_obj((40, 20, 10)), "b.glb": samples.GltfBuilder().glb(), "c.stl": "x"}))
    a, b, c = csv.DictReader(io.StringIO((tmp_path / "items.csv").read_text("utf-8-sig")))
    assert (a["# size if the unit is mm"], a["# size if the unit is cm"]) == (
        "0.04 x 0.02 x 0.01 m",
        "0.4 x 0.2 x 0.1 m",
    )
    assert (a["# size as the file declares it"], b["# size as the file declares it"]) == ("", "1 x 2 x 3 m")
    assert c["# size if the unit is m"] == ""
    assert [item.problem for item in items_of(tmp_path).values()] == [None] * 3
