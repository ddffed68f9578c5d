"""Examples for mass and approval: a jar with contents, a composite mallet, and a released gauge block."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from manifold3d import Manifold

import afb_dag
from afb_dag.evidence.approvals import approvals_bytes, sign
from afb_dag.evidence.keys import public_line
from afb_dag.pipeline.outputs import Outputs

EXAMPLE_KEY = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(b"afb-dag example key").digest())
"""Anyone can derive it, so only the example library may trust it."""
EXAMPLE_REVIEWER = "example key, which anyone can derive"
EXAMPLE_NOTE = "EXAMPLE: these figures are made up to show the format. Nothing was weighed.\n"

JAR = """\
# An example: a container whose contents are named configurations. The figures are made up.
unit: mm
up_axis: Z
material: glass
mass: {kg: 0.21, uncertainty_kg: 0.001}
configurations:
  empty: {}
  half_full:
    fill: {level_m: 0.05, material: water, state: liquid}
  with_magnet:
    inserts:
      magnet: {kg: 0.024, radius_m: 0.01, length_m: 0.01, centre_m: [0.015, 0, 0.01]}
"""
MALLET = """\
# An example: a tool of two materials, with a slug that the mesh does not show. The figures are made up.
# `afb approve` would release it, since every mass has an uncertainty, a method and evidence.
unit: mm
up_axis: Z
material: hardwood
parts:
  head: {material: rubber}
mass:
  kg: 0.48
  uncertainty_kg: 0.001
  method: measured
  evidence: weighing.txt
  components:           # the handle takes what is left of the total
    head: {density_kg_m3: 1150, uncertainty_kg_m3: 30}
    slug:
      kg: 0.2
      uncertainty_kg: 0.002
      centre_m: [0.28, 0, 0.025]
      radius_m: 0.012
      length_m: 0.056
      rpy_deg: [90, 0, 0]
"""
BLOCK = """\
# An example of a released item. The weighing is made up, and approvals.json is signed with the example key.
unit: mm
up_axis: Z
material: aluminium
mass: {kg: 0.162, uncertainty_kg: 0.001, method: measured, evidence: weighing.txt}
"""


def write(root: Path) -> None:
    jar = Manifold.cylinder(100, 35, quality=24) - Manifold.cylinder(100, 32, quality=24).translate((0, 0, 5))
    _item(root / "jar", JAR, {"jar": jar})
    head = Manifold.cylinder(90, 25, quality=16, center=True).rotate((90, 0, 0)).translate((280, 0, 25))
    handle = Manifold.cube((280, 20, 24)).translate((0, -10, 13))
    _item(root / "mallet", MALLET, {"head": head, "handle": handle}, "whole: 480 g\nslug: 200 g\nhead: 1150 kg/m3\n")
    _item(root / "gauge_block", BLOCK, {"block": Manifold.cube((60, 40, 25))}, "kitchen scale, 1 g steps: 162 g\n")
    _approve(root, "gauge_block")


def _item(folder: Path, manifest: str, parts: Mapping[str, Manifold], weighing: str = "") -> None:
    lines, first = [], 1
    for name, solid in parts.items():
        mesh = solid.to_mesh64()
        lines += [f"o {name}", *("v {:g} {:g} {:g}".format(*point) for point in mesh.vert_properties.round(3) + 0.0)]
        lines += ["f {} {} {}".format(*face) for face in np.array(mesh.tri_verts) + first]
        first += len(mesh.vert_properties)
    files = {"item.yaml": manifest, f"{folder.name}.obj": "\n".join(lines) + "\n"}
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (files | ({"weighing.txt": EXAMPLE_NOTE + weighing} if weighing else {})).items():
        (folder / name).write_bytes(text.encode())


def _approve(root: Path, name: str) -> None:
    """As `afb approve` does, but with a fixed date, so that the file is the same every time."""
    with TemporaryDirectory() as out:
        afb_dag.build(root, out=out, only=[name])
        claims = Outputs(out).record(name, "review").claims
    signed = [sign(claim, EXAMPLE_KEY, public_line(EXAMPLE_KEY), EXAMPLE_REVIEWER, "2026-01-01") for claim in claims]
    (root / name / "approvals.json").write_bytes(approvals_bytes(signed))
