"""The plug is pushed to its seat and pulled out again, from an aligned start and from misaligned ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import extent
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import MjcfModel
from afb_dag.model.mates import MatePath
from afb_dag.simulation.engine import EngineError
from afb_dag.simulation.mating.bench import FORCE_N, MateBench

MISALIGNED_STARTS = 4
OFFSET_SHARE = 0.5
MOST_OFFSET_M = 5e-4
"""A start is off by this share of the clearance, and at most so far. Beyond the clearance it takes a chamfer."""
TILT_DEG = 0.5
STROKE_S = 0.5
SPEED_M_S = 0.1
"""A stroke takes this long, or longer where it would pass this speed."""
PATIENCE = 4
"""A stroke may take so many times as long as it would without friction."""
AT_REST = 0.01
"""A plug has come to rest where it moves at this share of the free speed."""
TICK_STEPS = 5
EASING_TICKS = 6
LANDING_M_S = 0.005
"""The hand is steered every few steps. It stays so many such ticks from the seat, until it is down to this speed."""
TURN_S = 0.25
"""A thread is turned once in this time, less what friction takes."""
ENGAGED_SHARE = 0.7
LEAST_TURNS = 0.1
"""Its advance is fitted over this last share of the way in, unless it hardly turned there."""
PITCH_ERROR = 0.02


class Stroke(NamedTuple):
    short_m: float
    came_out: bool
    advance_m: float | None = None


@dataclass(frozen=True)
class MateRun:
    """`short_mm` is how far from its seat the plug stopped, and below zero how far past it.

    `advance_mm` is a thread's travel in a turn. `fault` says why the run failed.
    """

    offset_mm: float
    tilt_deg: float
    short_mm: float | None = None
    came_out: bool = False
    advance_mm: float | None = None
    fault: str = ""


def mate_runs(path: MatePath, plug: MjcfModel, socket: MjcfModel) -> list[MateRun]:
    """The first run is aligned. The others are seeded, so they are the same in every build."""
    bench = bench_for(path, plug, socket)
    offset_m = min(OFFSET_SHARE * path.clearance_m, MOST_OFFSET_M)
    # A tilt moves the plug's end sideways too, and by no more than the offset does.
    tilt_rad = min(np.radians(TILT_DEG), offset_m / (2 * bench.lever_m))
    directions = np.random.default_rng(0).uniform(0, 2 * np.pi, (MISALIGNED_STARTS, 2))
    starts = [np.zeros(6)] + [
        np.array([offset_m * np.cos(a), offset_m * np.sin(a), 0, tilt_rad * np.cos(b), tilt_rad * np.sin(b), 0])
        for a, b in directions[: 1 if path.pitch_m else None]
    ]
    runs = []
    for start in starts:
        offset_mm = 1e3 * float(np.linalg.norm(start[:2]))
        tilt_deg = float(np.degrees(np.linalg.norm(start[3:5])))
        try:
            stroke = (screw_run if path.pitch_m else press_run)(bench, path, start)
        except EngineError as error:
            runs.append(MateRun(offset_mm, tilt_deg, fault=error.finding.message))
            continue
        advance_mm = None if stroke.advance_m is None else 1e3 * stroke.advance_m
        short_mm = 1e3 * stroke.short_m
        runs.append(MateRun(offset_mm, tilt_deg, short_mm, stroke.came_out, advance_mm, _fault(path, *stroke)))
    return runs


def bench_for(path: MatePath, plug: MjcfModel, socket: MjcfModel) -> MateBench:
    """The hand holds the plug in the middle of the space that the two share, and its lever spans that space."""
    in_plug = transform_points(path.way_from_plug, path.plug.mesh.vertices)
    in_socket = transform_points(path.way_from_socket, path.socket.mesh.vertices)
    low = np.maximum(in_plug.min(axis=0), in_socket.min(axis=0))
    high = np.minimum(in_plug.max(axis=0), in_socket.max(axis=0))
    centre = (low + high) / 2 * ([0, 0, 1] if path.pitch_m else 1)
    lever_m = float(extent(np.array([low, high])).max()) / 2
    return MateBench(path, plug, socket, centre, lever_m)


def press_run(bench: MateBench, path: MatePath, start: Floats) -> Stroke:
    """Where the socket has no stop, the hand stops at the seat. Otherwise it presses on, and the socket must hold."""
    apart_m = path.travel_m + 2 * path.seat_tolerance_m + 2 * MOST_OFFSET_M
    speed_m_s = min(SPEED_M_S, apart_m / STROKE_S)
    tick_s = TICK_STEPS * bench.timestep_s
    ticks = round(PATIENCE * (apart_m / speed_m_s + 2 * path.seat_tolerance_m / LANDING_M_S) / tick_s)
    bench.start(start + np.array([0, 0, apart_m, 0, 0, 0]))
    for _ in range(ticks):
        before_m = bench.travel_m
        # The hand slows down towards the seat, since a blow would wedge a taper harder than the force does.
        pace_m_s = float(np.clip(before_m / (EASING_TICKS * tick_s), LANDING_M_S, max(speed_m_s, LANDING_M_S)))
        bench.set_speed(pace_m_s)
        bench.push(-FORCE_N, steps=TICK_STEPS)
        is_still = abs(bench.travel_m - before_m) < AT_REST * pace_m_s * tick_s
        is_through = bench.travel_m < (-2 * path.seat_tolerance_m if path.stops else LANDING_M_S * tick_s / 2)
        if is_through or (is_still and abs(bench.travel_m) < path.seat_tolerance_m / 2):
            break
    short_m = bench.travel_m
    bench.set_speed(speed_m_s)
    for _ in range(ticks):
        bench.push(FORCE_N, steps=TICK_STEPS)
        if bench.travel_m >= apart_m:
            break
    return Stroke(short_m, bench.travel_m >= apart_m)


def screw_run(bench: MateBench, path: MatePath, start: Floats) -> Stroke:
    """The hand turns and presses. It sets no travel, so only the thread can keep that in step with the turn."""
    bench.start(start + np.array([0, 0, path.travel_m, 0, 0, 2 * np.pi * path.travel_m / path.pitch_m]))
    bench.set_speed(SPEED_M_S)
    tick_s = TICK_STEPS * bench.timestep_s
    ticks = round(PATIENCE * (path.travel_m / abs(path.pitch_m) + 1) * TURN_S / tick_s)
    torque_nm = np.sign(path.pitch_m) * bench.torque_for(2 * np.pi / TURN_S)
    track: list[tuple[float, float]] = []
    while len(track) < ticks and bench.travel_m > abs(path.pitch_m) * tick_s / TURN_S / 2:
        bench.push(-FORCE_N, -torque_nm, TICK_STEPS)
        track.append((bench.turn_rad / (2 * np.pi), bench.travel_m))
    short_m = bench.travel_m
    for _ in range(ticks):
        bench.push(FORCE_N, torque_nm, TICK_STEPS)
        if bench.travel_m >= path.travel_m:
            break
    engaged = np.array([sample for sample in track if sample[1] < ENGAGED_SHARE * path.travel_m] or track)
    advance_m = (
        float(np.polyfit(engaged[:, 0], engaged[:, 1], 1)[0])
        if len(engaged) > 2 and np.ptp(engaged[:, 0]) > LEAST_TURNS
        else 0.0
    )
    return Stroke(short_m, bench.travel_m >= path.travel_m, advance_m)


def _fault(path: MatePath, short_m: float, came_out: bool, advance_m: float | None) -> str:
    if abs(short_m) > path.seat_tolerance_m:
        where = "short of" if short_m > 0 else "past"
        return (
            f"It stops {1e3 * abs(short_m):.2f} mm {where} its seat, where {1e3 * path.seat_tolerance_m:g} is allowed."
        )
    if advance_m is not None and abs(advance_m / path.pitch_m - 1) > PITCH_ERROR:
        return f"It advances {1e3 * advance_m:.3g} mm in a turn, where the pitch is {1e3 * path.pitch_m:g}."
    return "" if came_out else "It does not come out again."
