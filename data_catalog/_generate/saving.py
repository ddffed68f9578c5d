"""Saves an example item, and signs one with the example key."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from manifold3d import Manifold

import afb_dag
from afb_dag.approval.approvals import approvals_bytes, sign
from afb_dag.approval.keys import public_line
from afb_dag.engine.outputs import Outputs

EXAMPLE_KEY = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(b"afb-dag example key").digest())
"""Anyone can derive it, so only the example library may trust it."""
EXAMPLE_REVIEWER = "example key, which anyone can derive"
EXAMPLE_NOTE = "EXAMPLE: these figures are made up to show the format. Nothing was weighed.\n"


def save_item(folder: Path, manifest: str, parts: Mapping[str, Manifold], weighing: str = "") -> None:
    lines = []
    first = 1
    for name, solid in parts.items():
        mesh = solid.to_mesh64()
        lines += [f"o {name}", *("v {:g} {:g} {:g}".format(*point) for point in mesh.vert_properties.round(4) + 0.0)]
        lines += ["f {} {} {}".format(*face) for face in np.array(mesh.tri_verts) + first]
        first += len(mesh.vert_properties)
    files = {"item.yaml": manifest, f"{folder.name}.obj": "\n".join(lines) + "\n"}
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (files | ({"weighing.txt": EXAMPLE_NOTE + weighing} if weighing else {})).items():
        (folder / name).write_bytes(text.encode())


def approve(root: Path, name: str) -> None:
    """As `afb approve` does, but with a fixed date, so that the file is the same every time."""
    with TemporaryDirectory() as out:
        afb_dag.build(root, out=out, only=[name])
        claims = Outputs(out).record(name, "review").claims
    signed = [sign(claim, EXAMPLE_KEY, public_line(EXAMPLE_KEY), EXAMPLE_REVIEWER, "2026-01-01") for claim in claims]
    (root / name / "approvals.json").write_bytes(approvals_bytes(signed))
