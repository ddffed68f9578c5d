import os
import random

import pytest

from afb_dag.library.naming import assign, file_options
from afb_dag.model.errors import UsageError
from tests.libraries import box_obj, items_of, write

BOX = box_obj()
URDF = '<robot name="r"><link name="a"><visual><geometry><mesh filename="{}"/></geometry></visual></link></robot>'


def sources(library):
    return {name: item.source for name, item in items_of(library).items()}


def test_folders_rows_and_bare_files_are_items(tmp_path):
    files = {"mug/item.yaml": "", "mug/scan.OBJ": BOX, "bracket.stl": "", "cad/part.stl": "", "readme.txt": ""}
    write(tmp_path, files | {"items.csv": "name,source\nwidget,cad/part.stl\n"})
    assert sources(tmp_path) == {"bracket": "bracket.stl", "mug": "mug/scan.OBJ", "widget": "cad/part.stl"}


def test_what_is_no_item(tmp_path):
    litter = ["._a.obj", ".git/b.obj", "__MACOSX/c.obj", "old/d.obj", "out/.afb/options.json", "out/drafts/e/e.usda"]
    files = {"arm.urdf": URDF.format("meshes/link.obj"), "meshes/link.obj": BOX, "package.xml": "<package/>"}
    write(tmp_path, dict.fromkeys(litter, "") | files | {"library.yaml": "ignore: [old/]", "arm.blend": ""})
    assert sources(tmp_path) == {"arm": "arm.urdf"}


def test_a_format_that_is_not_read_is_still_an_item(tmp_path):
    assert sources(write(tmp_path, {"chair.fbx": "x"})) == {"chair": "chair.fbx"}


def test_generic_and_clashing_names(tmp_path):
    paths = ["mug/textured.obj", "rack/meshes/model.obj", "a/nut.stl", "b/Nut.stl", "cap.obj", "cap.stl"]
    assert set(sources(write(tmp_path, dict.fromkeys(paths, "")))) == {
        "mug",
        "rack",
        "a_nut",
        "b_Nut",
        "cap_obj",
        "cap_stl",
    }


@pytest.mark.parametrize("seed", range(20))
def test_names_are_always_unique_whatever_their_case(seed):
    rng = random.Random(seed)
    words = ["a", "A", "a_b", "b", "model", "b_stl"]
    paths = {
        "/".join(rng.choices(words, k=rng.randint(1, 3))) + rng.choice([".stl", ".STL", ".obj"]) for _ in range(30)
    }
    names = assign({path: file_options(path) for path in sorted(paths)}, taken=["B"])
    assert len({name.lower() for name in names.values()} - {"b"}) == len(paths)


def test_item_yaml_beats_the_sheet_then_flags_then_library_defaults(tmp_path):
    library = "defaults: {unit: ft, up_axis: X, material: abs, collider: {tolerance_mm: 3, method: hull}}"
    sheet = "name,unit,material,tolerance_mm\nmug,cm,steel,1\n"
    write(tmp_path, {"library.yaml": library, "items.csv": sheet, "mug/item.yaml": "unit: mm", "mug/m.obj": BOX})
    write(tmp_path, {"bare.obj": BOX})
    mug, bare = (items_of(tmp_path, unit="in")[name].settings for name in ("mug", "bare"))
    assert (mug["source"]["unit"], mug["material"]) == ("mm", "steel")
    assert mug["collider_settings"] == {"method": "hull", "tolerance_mm": 1}
    assert (bare["source"]["unit"], bare["source"]["default_unit"], bare["source"]["default_up_axis"]) == (
        None,
        "in",
        "X",
    )


def test_a_mass_never_inherits_the_evidence_of_another(tmp_path):
    sheet = "name,mass_kg,mass_method,evidence\na,1,measured,scale.txt\nb,1\n"
    files = {
        "a/item.yaml": "mass: {kg: 2}",
        "b/item.yaml": "mass: {uncertainty_kg: 0.1}",
        "a/a.obj": BOX,
        "b/b.obj": BOX,
    }
    items = items_of(write(tmp_path, files | {"items.csv": sheet}))
    assert items["a"].settings["mass"] == {"kg": 2}
    assert items["b"].settings["mass"] == {"kg": 1, "uncertainty_kg": 0.1}


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("unit: mm\ncollider:\n  tolerance: 2", ["mug/item.yaml, line 3", "`tolerance`", "`tolerance_mm`"]),
        ("\nunit: furlong", ["line 2", "furlong", "'mm'"]),
        ("mass:\n  kg: -1", ["line 2", "mass.kg", "greater than 0"]),
        ("mass:\n  kg: 118 g", ["line 2", "118 g", "no unit"]),
        ("mass: {kg: .nan}", ["mass.kg", "finite"]),
        ("unit: mm\nUnit: cm", ["line 2", "twice"]),
        ("mass:\n\tkg: 1", ["line 2", "tabs"]),
        ("- a\n- b", ["holds no keys"]),
        ("gripper: claw", ["no gripper `claw`", "default"]),
        ("notes: &a [*a]", ["mug/item.yaml"]),
        ("#" * 1_000_001, ["over 1 MB"]),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_wrong_manifest_blocks_only_its_item_and_names_the_place(tmp_path, manifest, words):
    items = items_of(write(tmp_path, {"mug/item.yaml": manifest, "mug/m.obj": BOX, "other.obj": BOX}))
    text = items["mug"].problem.message + items["mug"].problem.remedy
    assert [word for word in words if word not in text] == []
    assert items["other"].problem is None


@pytest.mark.parametrize(
    "typed",
    [
        "Unit: MM\r\nUp Axis: z\r\nMASS:\r\n  Kg: '0.5'\r\nmaterial:\r\n".encode("utf-8-sig"),
        "---\nunit: millimetres\nup-axis: +Z\nmass: {kg: 5e-1}\n".encode("utf-16"),
    ],
)
def test_a_manifest_as_typed_equals_a_clean_one(tmp_path, typed):
    clean = write(tmp_path / "a", {"mug/item.yaml": "unit: mm\nup_axis: Z\nmass: {kg: 0.5}", "mug/m.obj": BOX})
    messy = write(tmp_path / "b", {"mug/Item.YML": typed, "mug/m.obj": BOX})
    assert items_of(messy)["mug"].settings == items_of(clean)["mug"].settings


def test_a_wrong_library_yaml_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match=r"library.yaml, line 2: unknown key `unti`.*`unit`"):
        items_of(write(tmp_path, {"library.yaml": "defaults:\n  unti: mm", "a.obj": BOX}))


def test_a_folder_with_two_sources_must_choose(tmp_path):
    problem = items_of(write(tmp_path, {"mug/item.yaml": "", "mug/a.obj": BOX, "mug/b.obj": BOX}))["mug"].problem
    assert "a.obj, b.obj" in problem.message


def test_a_name_cannot_leave_the_output_folder(tmp_path):
    (item,) = items_of(write(tmp_path, {"items.csv": "name,source\n../../x,a.obj\n", "a.obj": BOX})).values()
    assert item.problem.code == "bad_name"
    assert "/" not in item.name


def test_a_loop_of_links_ends(tmp_path):
    write(tmp_path, {"a/nut.obj": BOX})
    os.symlink(tmp_path, tmp_path / "a" / "again")
    assert sources(tmp_path) == {"nut": "a/nut.obj"}
