import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import afb_dag
from afb_dag.cli.main import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODED = {"Finding", "InputError", "UsageError", "CheckError", "TransientError"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_tutorial_runs_as_written(tmp_path):
    home = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path / ".config")}
    environment = os.environ | home | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "".join(blocks("tutorial.md", "sh"))
    result = subprocess.run(["bash", "-exc", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "0.046 kg" in result.stdout
    assert "spare is blocked" in result.stdout
    assert (tmp_path / "bracket.usdz").stat().st_size > 0
    subprocess.run([sys.executable, "-c", blocks("python.md", "python")[0]], cwd=tmp_path, check=True)
    assert list(afb_dag.load_catalog(tmp_path / "parts/build").status) == ["released", "draft"]


def test_every_command_and_public_name_is_documented():
    commands, python = ((ROOT / "docs" / page).read_text() for page in ("commands.md", "python.md"))
    assert [name for name in COMMANDS if f"`afb {name}" not in commands] == []
    assert [name for name in afb_dag.__all__ if f"`{name}" not in python or not getattr(afb_dag, name)] == []


def test_every_finding_code_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    calls = (node for path in (ROOT / "afb_dag").rglob("*.py") for node in ast.walk(ast.parse(path.read_text())))
    coded = (
        call for call in calls if isinstance(call, ast.Call) and getattr(call.func, "id", "") in CODED and call.args
    )
    codes = {call.args[0].value for call in coded if isinstance(call.args[0], ast.Constant)}
    assert len(codes) > 50
    assert sorted(code for code in codes if f"`{code}`" not in manual) == []


def test_every_link_leads_somewhere():
    links = ((page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()))
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
