"""Rows and approvals stay with their item, whichever names and files change around it."""

import json
import random
import unicodedata

import pytest

from afb_dag.engine.plan import Plan
from afb_dag.engine.selection import Selection
from afb_dag.model.errors import UsageError
from afb_dag.model.files import Files
from tests.libraries import items_of, write

ROW = {"items.csv": "name,mass_kg\nnut,0.01\n"}


def approvals(**noted):
    return json.dumps({"format_version": 1, "approvals": [], **noted})


def places(library):
    return {name: (item.source, item.settings["approvals_file"]) for name, item in items_of(library).items()}


def test_a_row_keeps_its_item_and_the_choice_is_named(tmp_path):
    plan = Plan(write(tmp_path, ROW | {"a/nut.obj": "", "b/nut.obj": ""}))
    assert {name: item.source for name, item in plan.items.items()} == {"nut": "a/nut.obj", "b_nut": "b/nut.obj"}
    assert plan.items["nut"].settings["mass"] == {"kg": 0.01}
    assert "could mean b/nut.obj" in plan.library.notes[0]


def test_a_row_stays_with_the_file_of_the_last_build(tmp_path):
    Plan(write(tmp_path, ROW | {"z/nut.obj": ""})).prepare_output()
    assert items_of(write(tmp_path, {"nut.stl": "", "a/nut.obj": ""}))["nut"].source == "z/nut.obj"


def test_a_row_keeps_its_item_when_the_clash_that_named_it_ends(tmp_path):
    items = items_of(write(tmp_path, {"items.csv": "name,mass_kg\na_nut,1\n", "a/nut.obj": ""}))
    assert [(item.name, item.source) for item in items.values()] == [("a_nut", "a/nut.obj")]


@pytest.mark.parametrize("seed", range(10))
def test_an_approved_item_keeps_its_name_whatever_comes(tmp_path, seed):
    others = ["nut.obj", "a/nut.obj", "m/nut.stl", "z/Nut.obj", "nut/item.yaml", "x/nut/model.obj", "m/m_nut.obj"]
    files = dict.fromkeys(["m/nut.obj", *random.Random(seed).sample(others, 3)], "")
    write(tmp_path, ROW | files | {"approvals/nut.json": approvals(name="nut", source="m/nut.obj")})
    plan = Plan(tmp_path)
    assert (plan.items["nut"].source, plan.items["nut"].settings["approvals_file"]) == (
        "m/nut.obj",
        "approvals/nut.json",
    )
    assert (len(plan.items), plan.library.notes) == (4, [])


def test_an_approved_folder_keeps_its_name(tmp_path):
    files = {f"{folder}/nut/{name}": "" for folder in "ab" for name in ("item.yaml", "m.obj")}
    write(tmp_path, files | {"b/nut/approvals.json": approvals(name="nut")})
    assert {name: item.folder for name, item in items_of(tmp_path).items()} == {"a_nut": "a/nut", "nut": "b/nut"}


def test_approvals_follow_renamed_and_swapped_rows(tmp_path):
    files = {f"approvals/{name}.json": approvals(name=name, source=f"{name}.obj") for name in "ab"}
    sheet = "name,source\nb,a.obj\nrenamed,b.obj\na,new.obj\n"
    assert places(write(tmp_path, files | {"items.csv": sheet, "a.obj": "", "b.obj": "", "new.obj": ""})) == {
        "b": ("a.obj", "approvals/a.json"),
        "renamed": ("b.obj", "approvals/b.json"),
        "a": ("new.obj", "approvals/a_.json"),
    }


def test_approvals_that_note_no_source_follow_a_row_through_the_output_folder(tmp_path):
    write(tmp_path, {"part.obj": "", "approvals/first.json": approvals()})
    for name in ("first", "second", "third"):
        Plan(write(tmp_path, {"items.csv": f"name,source\n{name},part.obj\n"})).prepare_output()
        assert places(tmp_path) == {name: ("part.obj", "approvals/first.json")}


@pytest.mark.parametrize("noted", [{}, {"name": "block", "source": "block.obj"}])
def test_a_change_of_letter_case_finds_the_same_approvals(tmp_path, noted):
    write(tmp_path, {"Block.obj": "", "approvals/block.json": approvals(**noted)})
    assert Plan(tmp_path).item("block").settings["approvals_file"] == "approvals/block.json"


@pytest.mark.parametrize(("on_disk", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_name_matches_in_either_unicode_form(tmp_path, on_disk, typed):
    stored, name = (unicodedata.normalize(form, "tür") for form in (on_disk, typed))
    sheet = f"name,source,mass_kg\n{name},,1\ndoor,{name}/a.obj,\n"
    plan = Plan(write(tmp_path, {f"{stored}.obj": "", f"{stored}/a.obj": "", "items.csv": sheet}))
    assert plan.items.keys() == {stored, "door"}
    assert plan.item(name).settings["mass"] == {"kg": 1}
    assert Files(tmp_path).find(f"{name}/a.obj") == tmp_path / stored / "a.obj"


def test_the_spelling_of_a_file_is_an_input(tmp_path):
    seen = set()
    path = write(tmp_path, {"scale.txt": "118 g"}) / "scale.txt"
    for name in ("scale.txt", "Scale.txt", "SCALE.TXT"):
        path = path.rename(tmp_path / name)
        found, checksum = Files(tmp_path).look("scale.txt")
        seen.add((found, checksum))
    assert len({checksum for _, checksum in seen}) == len({found for found, _ in seen})


@pytest.mark.parametrize("text", ["", "\r\n", "\ufeff"])
def test_an_emptied_sheet_stops_the_build(tmp_path, text):
    with pytest.raises(UsageError, match=r"items\.csv is empty"):
        Plan(write(tmp_path, {"items.csv": text, "nut.obj": ""}))


@pytest.mark.parametrize(
    "files",
    [
        {"cup/item.yaml": "tags: [kitchen]\nmass: {kg: 0.1g}"},
        {"cup/item.yaml": "tags: [kitchen]\nmas: {kg: 0.1}"},
        {"cup/item.yaml": "tgas: [kitchen]"},
        {"cup/item.yaml": "tags: [kitchen\n"},
        {"items.csv": 'name,mass_kg,tags\ncup,"1,250",kitchen\n'},
    ],
)
def test_a_typo_takes_no_item_out_of_its_tag(tmp_path, files):
    plan = Plan(write(tmp_path, files | {"cup/cup.obj": "", "saw/item.yaml": "unti: mm", "saw/saw.obj": ""}))
    assert plan.items["cup"].problem
    assert Selection(tags=["Kitchen"]).choose(plan) == {"cup"}


def test_a_mistyped_tag_is_an_error(tmp_path):
    plan = Plan(write(tmp_path, {"cup/item.yaml": "tags: [kitchen]", "cup/cup.obj": ""}))
    with pytest.raises(UsageError, match="Did you mean `kitchen`"):
        Selection(tags=["kitchen", "kitchne"]).choose(plan)
