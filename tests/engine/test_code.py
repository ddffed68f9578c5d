import ast
import shutil

import pytest

from afb_dag.engine import code
from afb_dag.engine.graph import ASSETS


@pytest.fixture
def package(tmp_path, monkeypatch):
    copy = shutil.copytree(code.PACKAGE, tmp_path / "afb_dag", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(code, "PACKAGE", copy)
    return copy


def changed_by(package, path):
    """The stages whose key changes with a file. The cache file must not hide the change."""
    cache = package.parent / "code.json"
    before = code.load_code(cache)
    before.save(cache)
    with (package / path).open("a") as stream:
        stream.write("\n")
    after = code.load_code(cache)
    return {asset for asset in ASSETS if before.of_stage(asset) != after.of_stage(asset)}


def test_each_stage_s_key_changes_with_its_own_code(package):
    assert [asset for asset in ASSETS if asset not in changed_by(package, f"stages/{asset}.py")] == []


def test_a_key_follows_the_code_and_data_beneath_the_stage_and_no_other(package):
    assert (
        {"collider"}
        <= changed_by(package, "physics/collision/build.py")
        <= set(ASSETS) - {"mass_record", "source_geometry"}
    )
    assert "mass_record" in changed_by(package, "physics/materials/library.csv")
    assert changed_by(package, "cli/build.py") == set()


def test_a_key_follows_library_versions(monkeypatch):
    before, installed = code.load_code(), code._version
    monkeypatch.setattr(code, "_version", lambda name: "mujoco 99" if name == "mujoco" else installed(name))
    after = code.load_code()
    assert before.of_stage("scenarios") != after.of_stage("scenarios")
    assert before.of_stage("mass_record") == after.of_stage("mass_record")


def test_parsing_the_top_of_a_file_finds_every_import_in_it_and_each_library_has_a_version():
    for path in code.PACKAGE.rglob("*.py"):
        source = path.read_bytes()
        parsed = set()
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                parsed |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                parsed |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        assert parsed <= code._imports(source), path
        assert all(code._library_versions(parsed)), path
