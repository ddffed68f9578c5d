"""Line plots of a scenario's trajectory, as coordinates for the page's SVG."""

import csv
import io
from dataclasses import dataclass

import numpy as np

from afb_dag.model.arrays import Floats

WIDTH = 240
HEIGHT = 110
_PREDICTED = "predicted_"
_MAX_POINTS = 300


@dataclass(frozen=True)
class Plot:
    """One quantity over the file's first column. `predicted` is empty where physics gives no curve."""

    title: str
    abscissa: str
    measured: str
    predicted: str
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    size: tuple[int, int] = (WIDTH, HEIGHT)


def trajectory_plots(trajectory: bytes) -> list[Plot]:
    header, *rows = csv.reader(io.StringIO(trajectory.decode()))
    if len(rows) < 2:
        return []
    columns = dict(zip(header, np.array(rows[:: len(rows) // _MAX_POINTS + 1], dtype=float).T, strict=True))
    x = columns[header[0]]
    plots = []
    for title in (name for name in header[1:] if not name.startswith(_PREDICTED)):
        curves = [columns[name] for name in (title, _PREDICTED + title) if name in columns]
        low = min(0.0, float(np.nanmin(curves)))
        high = max(0.0, float(np.nanmax(curves)))
        measured, *predicted = (
            _polyline((x - x.min()) / (np.ptp(x) or 1), (y - low) / (high - low or 1)) for y in curves
        )
        plots.append(Plot(title, header[0], measured, "".join(predicted), (x.min(), x.max()), (low, high)))
    return plots


def _polyline(across: Floats, up: Floats) -> str:
    known = np.isfinite(up)
    return " ".join(f"{x * WIDTH:.1f},{(1 - y) * HEIGHT:.1f}" for x, y in zip(across[known], up[known], strict=True))
