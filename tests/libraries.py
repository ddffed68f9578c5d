"""Small libraries for tests, and ways to look at what was built from them."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest
from PIL import Image

from afb_dag.cli.main import main
from afb_dag.engine.plan import Plan

AFB = [sys.executable, "-m", "afb_dag"]
_FACES = ((1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4))


def box_obj(size=(0.1, 0.06, 0.04), textured=False):
    lines = ["mtllib box.mtl", "usemtl paint"] * textured
    lines += [f"v {x} {y} {z}" for x in (0, size[0]) for y in (0, size[1]) for z in (0, size[2])]
    lines += ["vt 0 0", "vt 1 0", "vt 1 1", "vt 0 1"] * textured
    for face in _FACES:
        lines.append("f " + " ".join(f"{v}/{k}" if textured else str(v) for k, v in enumerate(face, start=1)))
    return "\n".join(lines) + "\n"


def write(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(root)


def add_box(library, name, manifest="", size=(0.1, 0.06, 0.04), textured=False):
    folder = write(
        library / name, {"box.obj": box_obj(size, textured), "item.yaml": f"unit: m\nup_axis: Z\n{manifest}"}
    )
    if textured:
        write(folder, {"box.mtl": "newmtl paint\nmap_Kd paint.png\n"})
        paint(folder, "red")
    return folder


def paint(folder, colour):
    Image.new("RGB", (4, 4), colour).save(folder / "paint.png")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def published(out):
    """Every published file's bytes, by path."""
    files = (path for area in ("drafts", "released") for path in (out / area).rglob("*") if path.is_file())
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in files}


def afb_process(*arguments, **options):
    return subprocess.run([*AFB, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options)


def afb(*arguments, **options):
    """The command's entry point in this process, which spares seconds of imports. `options` need a real process."""
    if options:
        return afb_process(*arguments, **options)
    command = ["afb", *map(str, arguments)]
    with (
        patch.object(sys, "argv", command),
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return subprocess.CompletedProcess(command, ended.value.code, stdout.getvalue(), stderr.getvalue())


def afb_json(*arguments):
    result = afb(*arguments, "--json")
    assert "Traceback" not in result.stderr, result.stderr
    return {item["name"]: item for item in json.loads(result.stdout)["items"]}


def items_of(library, **flags):
    return Plan(library, flags=flags).items
