import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import afb_dag
from afb_dag.cli.main import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def run_page(page, folder):
    """Runs the page's shell commands, in a folder that holds the example library."""
    shutil.copytree(ROOT / "data_catalog", folder / "data_catalog", ignore=shutil.ignore_patterns("build"))
    home = {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder / ".config")}
    environment = os.environ | home | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh"))
    result = subprocess.run(["bash", "-exc", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    for program in blocks(page, "python"):
        subprocess.run([sys.executable, "-c", program], cwd=folder, check=True)
    return result


@pytest.mark.parametrize(
    ("page", "out", "statuses", "printed"),
    [
        ("scans.md", "scans/build", ["draft", "draft"], "pebble"),
        ("cad-part.md", "shop/build", ["released"], "bracket.usdz"),
        ("furniture.md", "furniture/build", ["draft"], "the chest fails"),
        ("release-in-ci.md", "ci-build", ["released", "released"], "example key"),
        ("backfill.md", "lab/build", ["draft"], "tolerance_mm changed"),
    ],
)
def test_each_how_to_runs_as_written(tmp_path, page, out, statuses, printed):
    assert printed in run_page(page, tmp_path).stdout
    assert list(afb_dag.load_catalog(tmp_path / out).status) == statuses


def test_the_tutorial_runs_as_written(tmp_path):
    result = run_page("tutorial.md", tmp_path)
    assert "0.046 kg" in result.stdout
    assert "spare is blocked" in result.stdout
    assert (tmp_path / "bracket.usdz").stat().st_size > 0
    subprocess.run([sys.executable, "-c", blocks("python.md", "python")[0]], cwd=tmp_path, check=True)
    assert list(afb_dag.load_catalog(tmp_path / "parts/build").status) == ["released", "draft"]


def test_every_command_and_public_name_is_documented():
    commands, python = ((ROOT / "docs" / page).read_text() for page in ("commands.md", "python.md"))
    assert [name for name in COMMANDS if f"`afb {name}" not in commands] == []
    assert [name for name in afb_dag.__all__ if f"`{name}" not in python or not getattr(afb_dag, name)] == []


def test_every_link_leads_somewhere():
    links = ((page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()))
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
