"""A claim as a reviewer reads it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from afb_dag.model.claim_values import MassValues, values_of
from afb_dag.model.claims import Claim


def claim_lines(claim: Claim) -> Iterator[str]:
    """A heading, then an indented line for each thing that a signature would cover."""
    yield f"{claim.id}  {claim.summary}"
    rows = [("method", claim.method + ("" if claim.evidence or claim.kind == "mass" else ", resting on review alone"))]
    if claim.kind == "mass":
        rows += _mass_rows(values_of(claim, MassValues))
    rows += [(key, str(claim.values[key])) for key in ("condition", "conditions", "model") if claim.values.get(key)]
    rows += [("evidence", f"{name}  sha256 {checksum[:16]}") for name, checksum in claim.evidence.items()]
    if claim.geometry_checksum:
        rows.append(("geometry", claim.geometry_checksum[:16]))
    yield from (f"    {label:<10} {text}" for label, text in rows)


def _mass_rows(values: MassValues) -> Iterator[tuple[str, str]]:
    def listed(numbers: Any) -> str:
        return f"({', '.join(f'{number:.4g}' for number in numbers)})"

    spread = max(values.uncertainty.centre_m)
    yield "centre", f"{listed(values.centre_m)} m" + (f" ± {spread:.2g}" if spread else "")
    yield "moments", f"{listed(np.linalg.eigvalsh(values.inertia_kg_m2))} kg m²"
    for name, given in values.inputs.items():
        low, high = given.range
        yield "from", f"{name} = {given.value:g}" + (f" ({low:g} to {high:g})" if low < high else "")
    if len(values.pieces) > 1:
        for name, piece in values.pieces.items():
            yield "piece", f"{name}: {piece.mass_kg:.6g} kg, {piece.distribution}"
    if rescale := values.rescale:
        yield "rescaled", f"{rescale.policy}, to {rescale.volume_ratio:.6g} times the volume"
