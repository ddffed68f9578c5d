"""Settles a source's unit and up axis without guessing, and judges the size that results."""

import math

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Conversion, Reading
from afb_dag.model.settings.source import METRES_PER_UNIT, SourceSettings

Z_UP_FROM = {
    "Z": np.eye(3),
    "Y": np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]),
    "X": np.array([[0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]),
}
"""Y becomes Z by +90 degrees about X, and X becomes Z by -90 degrees about Y."""
LIKELY_UNITS = ("mm", "cm", "in", "m")
PLAUSIBLE_M = (0.003, 10.0)
"""The longest side of something that a robot handles or works at."""
TYPICAL_M = 0.2
FAR_SIZES = 1000
"""This many of its own sizes from the origin, float32 resolves only a ten-thousandth of an item."""
MIN_STEPS_ACROSS = 100
"""With fewer steps of float32 across an item, rounding moves its surface by as much as a collider's tolerance."""
FLOAT32_NOISE = 1e-6
"""Files store their unit in float32, where 0.01 is 0.00999999978."""
_MOVE_ORIGIN = "Add `origin: bottom` to item.yaml."


def settle(reading: Reading, settings: SourceSettings, stored_size: Floats) -> Conversion:
    """The item's own keys win over the file, and the file over the defaults."""
    units = {
        "item": METRES_PER_UNIT.get(settings.unit or ""),
        "file": reading.metres_per_unit,
        "default": METRES_PER_UNIT.get(settings.default_unit or ""),
    }
    axes = {"item": settings.up_axis, "file": reading.up_axis, "default": settings.default_up_axis}
    unit_from, metres = next(((who, value) for who, value in units.items() if value is not None), ("", None))
    axis_from, axis = next(((who, value) for who, value in axes.items() if value is not None), ("", None))
    if metres is None or axis is None:
        raise _undeclared(stored_size, metres, axis)
    if not 0 < metres < math.inf or axis not in Z_UP_FROM:
        raise InputError(
            "malformed_source",
            f"The file declares a unit of {metres:g} m and the up axis {axis}, which cannot both be right.",
            "Give `unit` and `up_axis` in item.yaml.",
        )
    matching = (name for name, size in METRES_PER_UNIT.items() if math.isclose(size, metres, rel_tol=FLOAT32_NOISE))
    name = next(matching, None)
    x, y, z = np.broadcast_to(settings.scale, 3).tolist()
    return Conversion(
        name or f"{metres:g} m", METRES_PER_UNIT.get(name or "", metres), unit_from, axis, axis_from, (x, y, z)
    )


def size_findings(bounds_m: Floats, conversion: Conversion) -> tuple[Finding, ...]:
    size = bounds_m[1] - bounds_m[0]
    findings = []
    if not PLAUSIBLE_M[0] <= size.max() <= PLAUSIBLE_M[1]:
        findings.append(_implausible(size, conversion))
    distance = float(np.linalg.norm(bounds_m.mean(axis=0)))
    if distance > FAR_SIZES * size.max():
        _require_resolved(bounds_m, distance)
        message = f"The item lies {distance:.4g} m from its origin, so single-precision consumers will distort it."
        findings.append(
            Finding(
                "far_from_origin", "warning", message, _MOVE_ORIGIN, source_remedy="Move the geometry to the origin."
            )
        )
    return tuple(findings)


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


def _sides(size_m: Floats) -> str:
    return " x ".join(f"{side:.4g}" for side in size_m) + " m"


def _implausible(size_m: Floats, conversion: Conversion) -> Finding:
    longest = {name: size_m.max() / conversion.metres_per_unit * METRES_PER_UNIT[name] for name in LIKELY_UNITS}
    fitting = [name for name, side in longest.items() if PLAUSIBLE_M[0] <= side <= PLAUSIBLE_M[1]]
    fitting.sort(key=lambda name: abs(math.log(longest[name] / TYPICAL_M)))
    options = " or ".join(f"`unit: {name}` ({longest[name]:.3g} m long)" for name in fitting)
    return Finding(
        "implausible_size",
        "warning",
        f"With the unit {conversion.stored_unit} the item measures {_sides(size_m)}, which is implausibly "
        f"{'large' if size_m.max() > TYPICAL_M else 'small'}."
        + (f" The likely unit is {fitting[0]}." if fitting else ""),
        f"If that size is wrong, give {options or '`scale`'} in item.yaml.",
        expected=f"a longest side of {PLAUSIBLE_M[0]:g} to {PLAUSIBLE_M[1]:g} m",
        actual=f"{size_m.max():.4g} m",
        source_remedy="Check the file's unit, or the scale of its meshes.",
    )


def _undeclared(stored_size: Floats, metres: float | None, axis: str | None) -> InputError:
    missing = []
    details = []
    lines = []
    flags = []
    if metres is None:
        missing.append("length unit")
        sizes = "; ".join(f"in {name}, {_sides(stored_size * METRES_PER_UNIT[name])}" for name in LIKELY_UNITS)
        details.append(f"Its size would be: {sizes.replace('in in,', 'in inches (in),')}.")
        lines.append("`unit: mm` (or m, dm, cm, in, ft)")
        flags.append("--unit mm")
    if axis is None:
        missing.append("up axis")
        _, y, z = (f"{side * metres:.4g} m" if metres else f"{side:.4g} units" for side in stored_size)
        details.append(f"It would be {z} tall with Z up, and {y} tall with Y up.")
        lines.append("`up_axis: Z` (or Y, X)")
        flags.append("--up-axis Z")
    return InputError(
        "unit_unknown" if metres is None else "up_axis_unknown",
        f"The file declares no {' and no '.join(missing)}. {' '.join(details)}",
        f"Add {' and '.join(lines)} to item.yaml, or build with `{' '.join(flags)}`.",
    )
