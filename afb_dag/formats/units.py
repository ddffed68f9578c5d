"""Settles a source's unit and up axis without guessing."""

import math

import numpy as np

from afb_dag.formats.sizes import likely_units, sizes_by_unit
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError
from afb_dag.model.scene import Conversion, Reading
from afb_dag.model.settings.source import METRES_PER_UNIT, SourceSettings

Z_UP_FROM = {
    "Z": np.eye(3),
    "Y": np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]),
    "X": np.array([[0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]),
    "X_UP": np.array([[0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]]),
}
"""Y becomes Z by +90 degrees about X, and X by -90 degrees about Y. COLLADA's X_UP also has -Y to the right."""
FLOAT32_NOISE = 1e-6
"""Files store their unit in float32, where 0.01 is 0.00999999978."""


def settle(reading: Reading, settings: SourceSettings, stored_size: Floats) -> Conversion:
    """The item's own keys win over the file, the file over the defaults, and those over a format's fallback."""
    own_unit = METRES_PER_UNIT.get(settings.unit or "")
    if settings.longest_side_mm:
        own_unit = settings.longest_side_mm / 1e3 / float(stored_size.max())
    units = {
        "item": own_unit,
        "file": None if "unit" in reading.unstated else reading.metres_per_unit,
        "default": METRES_PER_UNIT.get(settings.default_unit or ""),
        "format": reading.metres_per_unit,
    }
    axes = {
        "item": settings.up_axis,
        "file": None if "up_axis" in reading.unstated else reading.up_axis,
        "default": settings.default_up_axis,
        "format": reading.up_axis,
    }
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


def _undeclared(stored_size: Floats, metres: float | None, axis: str | None) -> InputError:
    missing = []
    details = []
    lines = []
    flags = []
    if metres is None:
        missing.append("length unit")
        sizes = "; ".join(f"in {name}, {sides}" for name, sides in sizes_by_unit(stored_size).items())
        details.append(f"Its size would be: {sizes.replace('in in,', 'in inches (in),')}.")
        likely = likely_units(float(stored_size.max()))
        others = "".join(f"`unit: {name}`, or " for name in likely[1:])
        lines.append(f"`unit: {likely[0]}` (or {others}`longest_side_mm`)" if likely else "`longest_side_mm`")
        flags += [f"--unit {name}" for name in likely[:1]]
    if axis is None:
        missing.append("up axis")
        _, y, z = (f"{side * metres:.4g} m" if metres else f"{side:.4g} units" for side in stored_size)
        details.append(f"It would be {z} tall with Z up, and {y} tall with Y up.")
        lines.append("`up_axis: Z` (or Y, X)")
        flags.append("--up-axis Z")
    by_flags = f", or build with `{' '.join(flags)}`" if len(flags) == len(lines) else ""
    return InputError(
        "unit_unknown" if metres is None else "up_axis_unknown",
        f"The file declares no {' and no '.join(missing)}. {' '.join(details)}",
        f"Add {' and '.join(lines)} to item.yaml{by_flags}.",
    )
