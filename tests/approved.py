"""One small library, approved through the command line, that the tests of whole packages share."""

import shutil

import pytest

from tests.approval.commands import run
from tests.libraries import add_box, box_obj, write

WEIGHED = "uncertainty_kg: 0.001, method: measured, evidence: scale.txt"
BLOCK = f"""\
mass: {{kg: 0.118, {WEIGHED}}}
configurations:
  loaded:
    inserts: {{slug: {{kg: 0.05, uncertainty_kg: 0.005, centre_m: [0.08, 0.02, 0.01]}}}}
    method: measured
    evidence: scale.txt
"""
CHEST = f"""\
unit: m
up_axis: Z
mass: {{kg: 0.3, {WEIGHED}}}
bodies: {{base: {{parts: [base, foot]}}, lid: {{parts: [lid]}}}}
parts: {{foot: {{material: rubber}}}}
joints:
  hinge: {{type: revolute, parent: base, child: lid, anchor_m: [0, 0.06, 0.041], axis: -x, limits_deg: [0, 90]}}
tuning: [{{reason: the lid rings, added_damping_nm_s_rad: 0.001}}]
"""


def _chest_obj():
    boxes = {"base": ((0.1, 0.06, 0.04), 0.0), "lid": ((0.1, 0.06, 0.01), 0.041), "foot": ((0.1, 0.06, 0.01), -0.02)}
    lines = []
    for index, (name, (size, height)) in enumerate(boxes.items()):
        lines.append(f"o {name}")
        for kind, *words in map(str.split, box_obj(size).splitlines()):
            moved = [*words[:2], float(words[2]) + height] if kind == "v" else [int(word) + 8 * index for word in words]
            lines.append(" ".join(map(str, [kind, *moved])))
    return "\n".join(lines)


@pytest.fixture(scope="session")
def approved(tmp_path_factory):
    """The library, and what `afb approve` did. `block` and `chest` are weighed, and `guess` is not."""
    root = tmp_path_factory.mktemp("approved")
    library = write(
        root / "lib", {"library.yaml": "# Our parts.\n", "chest/item.yaml": CHEST, "chest/chest.obj": _chest_obj()}
    )
    add_box(library, "block", BLOCK)
    add_box(library, "guess")
    write(library, {f"{name}/scale.txt": "An example reading." for name in ("block", "chest")})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(root / "config"))
        return library, run("approve", library, "--all", "--yes", "--reviewer", "example")


@pytest.fixture
def copied(approved, tmp_path):
    """Copies a package to a folder of another name."""
    return lambda name: shutil.copytree(next(approved[0].glob(f"build/[dr]*/{name}")), tmp_path / "copy")
