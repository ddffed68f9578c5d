import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

from tests.libraries import add_box, afb, afb_json, afb_process, box_obj, edit, write

ROOT = Path(__file__).parents[2]
FLAGS = ("--unit", "m", "--up-axis", "Z")


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    """Two good items among bad ones, built once with default flags."""
    library = tmp_path_factory.mktemp("messy")
    add_box(library, "1 <b>&ü", "mass: {kg: 0.2}\ntags: [Light]")
    files = {"bare.obj": box_obj((0.05, 0.05, 0.03)), "junk.stl": b"\x00\xff" * 99, "empty.glb": "", "chair.fbx": "x"}
    write(library, files | {"gone/item.yaml": "source: gone.obj", "typo/item.yaml": "unti: mm"})
    return library, afb_process("build", library, *FLAGS, "--json")


def test_bad_files_block_only_their_items(messy):
    _, result = messy
    items = {item["name"]: item for item in json.loads(result.stdout)["items"]}
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert {name for name, item in items.items() if item["status"] == "draft"} == {"1 <b>&ü", "bare"}
    for item in items.values():
        if item["status"] == "draft":
            assert all(Path(item[key]).is_absolute() and Path(item[key]).is_file() for key in ("usd", "mjcf"))
        else:
            assert (item["status"], item["usd"], item["mjcf"]) == ("blocked", None, None)
            assert item["computed"] == ([] if item["name"] == "typo" else ["source_geometry"])
            assert item["findings"][0]["severity"] == "error"


def test_the_table_says_what_is_wrong_and_what_to_do_next(messy):
    text = afb("build", messy[0], *FLAGS).stdout
    expected = ["gone.obj does not exist", "nearest valid key is `unit`", "5 blocked, 2 draft", "afb approve"]
    assert [words for words in expected if words not in text] == []


def test_selection_and_what_ci_needs(messy, tmp_path):
    library = messy[0]

    def chosen(*selection):
        return set(afb_json("build", library, *FLAGS, *selection))

    assert chosen("--only", "bare", "j*") == {"bare", "junk"}
    assert chosen("--tag", "light") == chosen("--where", "mass_kg > 0.19") == {"1 <b>&ü"}
    assert chosen("--status", "draft", "--only", "bare", "junk") == {"bare"}
    assert afb("build", library, *FLAGS, "--status", "draft").returncode == 0
    nothing = afb("build", library, "--status", "released", "--require", "released")
    assert (nothing.returncode, "No item is selected" in nothing.stderr) == (1, True)
    strict = afb("build", library, *FLAGS, "--require", "released", "--junit", tmp_path / "junit.xml")
    suite = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (strict.returncode, suite.get("tests"), suite.get("failures"), suite.get("errors")) == (1, "7", "2", "5")
    assert suite[0].get("name") == "1 <b>&ü"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--only", "bar"], "Did you mean `bare`"),
        (["--unit", "yards"], "yards"),
        (["--tag", "lihgt"], "Did you mean `Light`"),
        (["--asset", "hull"], "collider"),
        (["--where", "weight > 1"], "mass_kg"),
        (["--out", "/dev/null/out"], "cannot be written"),
        (["--jobs", "0"], "--jobs"),
    ],
)
def test_a_usage_error_exits_2_and_says_what_to_do(messy, arguments, words):
    result = afb("build", messy[0], *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


def test_a_tolerance_change_is_seen_backfilled_and_compared(messy, tmp_path):
    library = shutil.copytree(messy[0], tmp_path / "library")
    afb("build", library, *FLAGS)
    assert "Nothing is stale" in afb("status", library).stdout
    write(library, {"library.yaml": "defaults: {collider: {tolerance_mm: 0.5}}"})
    edit(library / "1 <b>&ü/item.yaml", "0.2", "0.25")
    assert "2 items stale: collider.tolerance_mm changed from unset to 0.5" in afb("status", library).stdout

    (item,) = afb_json("build", library, *FLAGS, "--only", "bare", "--asset", "collider").values()
    assert (item["status"], item["computed"]) == ("stale", ["collider"])
    stale = {name: item["stale"] for name, item in afb_json("status", library).items()}
    assert "collider" in stale["1 <b>&ü"].keys() - stale["bare"].keys()

    afb("build", library, *FLAGS)
    changes = afb_json("diff", library)
    assert changes["1 <b>&ü"]["columns"]["mass_kg"] == [0.2, 0.25]
    assert changes["bare"]["columns"]["status"] == ["stale", "draft"]
    assert "junk" not in changes
    assert "Would remove" in afb("gc", library, "--dry-run").stdout


def test_without_the_flags_no_unit_is_guessed_and_the_library_is_not_written_to(tmp_path):
    library = write(tmp_path / "library", {"part.obj": box_obj((100, 60, 40))})
    (item,) = afb_json("build", library, "--out", tmp_path / "out").values()
    assert item["status"] == "blocked"
    assert "--unit" in item["findings"][0]["message"] + item["findings"][0]["remedy"]
    assert [path.name for path in library.iterdir()] == ["part.obj"]


def test_init_lists_existing_files_and_overwrites_nothing(tmp_path):
    write(tmp_path, {"nut.stl": "", "=cmd.obj": "", "library.yaml": "# mine"})
    assert afb("init", tmp_path).returncode == 0
    assert (tmp_path / "library.yaml").read_text() == "# mine"
    rows = (tmp_path / "items.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [row.rstrip(",") for row in rows] == [",./=cmd.obj", "nut,nut.stl"]
    assert set(afb_json("status", tmp_path)) == {"=cmd", "nut"}


@pytest.mark.parametrize("manifest", ["item", "library"])
def test_the_published_schema_is_current_and_accepts_the_examples(manifest):
    text = afb("schema", manifest).stdout
    assert (ROOT / f"docs/schemas/{manifest}.json").read_text() == text, "run `make reference`"
    validator = jsonschema.Draft202012Validator(json.loads(text))
    for path in (ROOT / "data_catalog").rglob(f"{manifest}.yaml"):
        validator.validate(json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)))
    assert not validator.is_valid({"unti": "mm"})


def test_help_loads_nothing_heavy():
    script = (
        "import sys, afb_dag.cli.main as m; m.make_app()(args=['--help'], standalone_mode=False);"
        "print({'numpy', 'dagster', 'pydantic', 'pxr', 'mujoco', 'pandas'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")
