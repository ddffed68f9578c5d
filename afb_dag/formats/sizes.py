"""Judges the size and the place that an item has once its unit is settled."""

import math

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.errors import CheckError
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Conversion
from afb_dag.model.settings.source import METRES_PER_UNIT

LIKELY_UNITS = ("mm", "cm", "in", "m")
PLAUSIBLE_M = (0.003, 10.0)
"""The longest side of something that a robot handles or works at."""
TYPICAL_M = 0.2
FAR_SIZES = 1000
"""This many of its own sizes from the origin, float32 resolves only a ten-thousandth of an item."""
MIN_STEPS_ACROSS = 100
"""With fewer steps of float32 across an item, rounding moves its surface by as much as a collider's tolerance."""
NORMALISED_SPANS = (1.0, 2.0)
"""Data sets and generators fit each mesh into a cube or a ball of this width."""
NORMALISED_MARGIN = 0.05
"""Generators leave up to this share of their grid empty."""
EXACT = 1e-3
"""A mesh that was scaled to a width has it to this share, even if it was then simplified."""
CENTRED = 0.02
"""How far the middle of a normalised mesh may be from the origin, as a share of its longest side."""
_MOVE_ORIGIN = "Add `origin: bottom` to item.yaml."


def sides_text(size_m: Floats) -> str:
    return " x ".join(f"{side:.4g}" for side in size_m) + " m"


def sizes_by_unit(stored_size: Floats) -> dict[str, str]:
    """The size that a file would have under each likely unit."""
    return {name: sides_text(stored_size * METRES_PER_UNIT[name]) for name in LIKELY_UNITS}


def likely_units(stored_length: float) -> list[str]:
    """The units that make a longest side plausible, the one that makes it most typical first."""
    lengths_m = {name: stored_length * METRES_PER_UNIT[name] for name in LIKELY_UNITS}
    fitting = [name for name, length_m in lengths_m.items() if _is_plausible(length_m)]
    return sorted(fitting, key=lambda name: abs(math.log(lengths_m[name] / TYPICAL_M)))


def size_findings(bounds_m: Floats, conversion: Conversion) -> tuple[Finding, ...]:
    size = bounds_m[1] - bounds_m[0]
    findings = [] if _is_plausible(size.max()) else [_implausible(size, conversion)]
    distance = float(np.linalg.norm(bounds_m.mean(axis=0)))
    if distance > FAR_SIZES * size.max():
        _require_resolved(bounds_m, distance)
        message = f"The item lies {distance:.4g} m from its origin, so single-precision consumers will distort it."
        findings.append(Finding("far_from_origin", "warning", message, _MOVE_ORIGIN))
    return tuple(findings)


def unstated_size_findings(bounds_m: Floats, radius_m: float, conversion: Conversion) -> tuple[Finding, ...]:
    """For an item whose size only its file or a default gives. Bounds and radius are about the file's origin."""
    size = bounds_m[1] - bounds_m[0]
    remedy = "State its real size as `longest_side_mm`, or confirm it with `unit`, in item.yaml or items.csv."
    if not _is_plausible(size.max()):
        message = f"The item measures {sides_text(size)}, and is not released until its unit or its size is stated."
        return (Finding("size_unconfirmed", "warning", message, remedy),)
    if _looks_normalised(bounds_m / conversion.metres_per_unit, radius_m / conversion.metres_per_unit):
        message = (
            f"The item measures {sides_text(size)}, but its coordinates look normalised to a unit cube or ball, as "
            "those of generated meshes and of many data sets are."
        )
        return (Finding("size_looks_normalised", "warning", message, remedy),)
    return ()


def _is_plausible(length_m: float) -> bool:
    return bool(PLAUSIBLE_M[0] <= length_m <= PLAUSIBLE_M[1])


def _looks_normalised(bounds: Floats, radius: float) -> bool:
    """By the longest side, the diagonal or the radius. Some tools then stand the mesh on the floor, or in a corner."""
    size = bounds[1] - bounds[0]
    offsets = np.abs(bounds.mean(axis=0)) / size.max()
    on_floor = np.abs(bounds).min(axis=0) < EXACT * size.max()
    is_placed = bool(((offsets < CENTRED) | on_floor).all())
    for span in NORMALISED_SPANS:
        fills_cube = 1 - NORMALISED_MARGIN <= size.max() / span <= 1 + EXACT
        fills_ball = any(math.isclose(width, span, rel_tol=EXACT) for width in (np.linalg.norm(size), 2 * radius))
        if fills_ball or (fills_cube and is_placed):
            return True
    return False


def _require_resolved(bounds_m: Floats, distance_m: float) -> None:
    """USD and the engines hold points in single precision, whose steps grow with the distance from the origin."""
    size = bounds_m[1] - bounds_m[0]
    steps = np.spacing(np.abs(bounds_m).max(axis=0).astype(np.float32))
    flattened = (size > 0) & (steps * MIN_STEPS_ACROSS > size)
    if flattened.any():
        axis = int(np.argmax(flattened))
        raise CheckError(
            "far_from_origin",
            f"The item lies {distance_m:.4g} m from its origin. There, single precision moves points in steps of "
            f"{steps[axis] * 1e3:.3g} mm, and the item is only {size[axis] * 1e3:.4g} mm across in {'XYZ'[axis]}.",
            _MOVE_ORIGIN,
        )


def _implausible(size_m: Floats, conversion: Conversion) -> Finding:
    stored_length = float(size_m.max()) / conversion.metres_per_unit
    fitting = likely_units(stored_length)
    options = [f"`unit: {name}` ({stored_length * METRES_PER_UNIT[name]:.3g} m long)" for name in fitting]
    return Finding(
        "implausible_size",
        "warning",
        f"With the unit {conversion.stored_unit} the item measures {sides_text(size_m)}, which is implausibly "
        f"{'large' if size_m.max() > TYPICAL_M else 'small'}."
        + (f" The likely unit is {fitting[0]}." if fitting else ""),
        f"If that size is wrong, give {' or '.join([*options, '`longest_side_mm`'])} in item.yaml.",
        expected=f"a longest side of {PLAUSIBLE_M[0]:g} to {PLAUSIBLE_M[1]:g} m",
        actual=f"{size_m.max():.4g} m",
    )
