"""Sweeps a plug's visual surface out of its socket's: where the seat is, and how much room there is on the way."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import frame, rotation_about, rotation_from_quaternion, rotation_with_z, transform_points
from afb_dag.geometry.meshes import extent, sample_surface, transform_mesh
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.mates import SEAT_TOLERANCE_M, MatedSurface, MatePath
from afb_dag.model.settings.mates import MateSettings
from afb_dag.physics.mating.way import TOUCH_M, Obstacle, placed_triangles, pose_on_way

SLACK_M = 1e-4
"""At the seat the two touch, so the clearance counts from this far above it."""
TAPER_SLACK_M = 4e-4
TAPER_GAIN = 2.0
STEEP_SLOPE = 0.6
"""In a taper the clearance opens with the travel. With walls so steep and such a gain, it counts from there."""
LEAST_CLEARANCE_M = 2 * TOUCH_M
WIDEST_SHARE = 0.1
"""Surfaces that are farther apart than this share of the smaller item do not guide each other."""
UNGUIDED_SHARE = 0.01
"""The margin that then stands in for the clearance, as a share of the same."""
TURNS_TRIED = 24
"""A thread's play is several hundredths of its pitch, so one of these turns lies in it."""
FIRST_STEP = 0.004
LAST_STEP = 0.0002
MOST_STEPS = 20
"""A lowered item looks for a lower place by sideways steps between these shares of the size."""
LEAST_SINKING_M = 1e-5
STEEPEST_FALL = 50
"""A step counts where the item sinks by the first. Beyond so many times the step's length, it has left an edge."""
_COMPASS = np.arange(8) * np.pi / 4
CLEARLY_LOWER = 0.01
"""A plug is lowered where its file has it only if it gets lower there, by this share of the size, than when centred."""
DEPTH_POSES = 8
DEPTH_SAMPLES = 6000
"""The depth of an interference is sought at so many poses, with the vertices and so many points of each surface."""


@dataclass(frozen=True)
class Interference:
    """The surfaces overlap by `depth_m` at `point_m` in the plug's frame, when it is `travel_m` from its seat.

    From `free_from_m` on they do not touch.
    """

    depth_m: float
    point_m: tuple[float, ...]
    travel_m: float
    free_from_m: float


def sweep_mate(plug: MatedSurface, socket: MatedSurface, settings: MateSettings) -> MatePath | Interference | None:
    """None where the two never meet."""
    sweep = _seated(plug.mesh, socket.mesh, settings)
    if sweep is None:
        return None
    slack = SLACK_M
    clearance = sweep.clearance(slack)
    if clearance < LEAST_CLEARANCE_M:
        return sweep.interference()
    is_taper = clearance < STEEP_SLOPE * slack and sweep.clearance(TAPER_SLACK_M) > TAPER_GAIN * clearance
    if is_taper:
        slack = TAPER_SLACK_M
        clearance = sweep.clearance(slack)
    stops = not sweep.is_free(-SEAT_TOLERANCE_M / 2)
    is_guided = clearance < sweep.widest_m
    if not stops and not is_guided:
        return None
    return MatePath(
        plug,
        socket,
        sweep.socket_from_way @ sweep.way_from_plug,
        sweep.socket_from_way,
        sweep.pitch_m,
        max(slack, sweep.free_from(0.0, sweep.widest_m, SLACK_M)),
        slack,
        clearance if is_guided else UNGUIDED_SHARE * sweep.size_m,
        stops,
        is_guided,
        is_taper,
    )


class _Sweep:
    """The socket in the way's frame, and the plug at a seat that may still move."""

    def __init__(self, plug: Mesh, socket: Mesh, socket_from_plug: Floats, settings: MateSettings) -> None:
        self.pitch_m = (settings.pitch_mm or 0.0) / 1e3
        self.size_m = float(min(extent(plug.vertices).max(), extent(socket.vertices).max()))
        self.widest_m = abs(self.pitch_m) / 4 or WIDEST_SHARE * self.size_m
        self.socket_from_way = frame(rotation_with_z(settings.out), socket_from_plug[:3, 3])
        way_from_socket = np.asarray(np.linalg.inv(self.socket_from_way))
        self._plug = plug
        self._socket = transform_mesh(way_from_socket, socket)
        self._obstacle = Obstacle(self._socket.vertices[socket.faces], self.pitch_m)
        self.way_from_plug = way_from_socket @ socket_from_plug
        self.move(np.eye(4))

    def move(self, motion: Floats) -> None:
        self.way_from_plug = motion @ self.way_from_plug
        self._triangles = placed_triangles(self.way_from_plug, self._plug.vertices, self._plug.faces)
        self._unwound = self._obstacle.unwound(self._triangles, self.widest_m)
        self.apart_m = float(self._socket.vertices[:, 2].max() - self._triangles[..., 2].min()) + TOUCH_M
        self.through_m = float(self._socket.vertices[:, 2].min() - self._triangles[..., 2].max())

    def clearance(self, lift_m: float) -> float:
        return self._obstacle.least_unwound_gap(self._unwound, lift_m, self.widest_m)[0]

    def is_free(self, lift_m: float, gap_m: float = LEAST_CLEARANCE_M) -> bool:
        return self._obstacle.least_unwound_gap(self._unwound, lift_m, gap_m)[0] >= gap_m

    def free_from(self, blocked_m: float, gap_m: float = LEAST_CLEARANCE_M, precision_m: float = TOUCH_M) -> float:
        """The least travel from which the rest of the way keeps the gap."""
        free_m = self.apart_m
        while free_m - blocked_m > precision_m:
            middle = (free_m + blocked_m) / 2
            if self.is_free(middle, gap_m):
                free_m = middle
            else:
                blocked_m = middle
        return free_m

    def lower(self) -> bool:
        """Down to where it rests, and sideways for as long as it then sinks. False where it falls through."""
        if self.is_free(self.through_m):
            return False
        self.move(pose_on_way(self.free_from(self.through_m), self.pitch_m))
        step_m = FIRST_STEP * self.size_m
        for _ in range(0 if self.pitch_m else MOST_STEPS):
            if not any(self._sinks(step_m * np.array([np.cos(angle), np.sin(angle), 0.0])) for angle in _COMPASS):
                step_m /= 2
            if step_m < LAST_STEP * self.size_m:
                break
        return True

    def _sinks(self, shift: Floats) -> bool:
        """Move by the shift if it then rests lower, though not where it would fall off."""
        self.move(frame(position=shift))
        deepest_m = -STEEPEST_FALL * float(np.linalg.norm(shift))
        sinks = self.is_free(-LEAST_SINKING_M) and not self.is_free(deepest_m)
        self.move(frame(position=(0, 0, self.free_from(deepest_m)) if sinks else -shift))
        return sinks

    def turn_into_thread(self) -> None:
        """To the middle of the turns at which the first half of the way in is free."""
        step = frame(rotation_about((0, 0, 1), 2 * np.pi / TURNS_TRIED))
        gaps = []
        for _ in range(TURNS_TRIED):
            gaps.append(self.clearance(max(self.apart_m / 2, SLACK_M)))
            self.move(step)
        angles = 2 * np.pi * np.arange(TURNS_TRIED) / TURNS_TRIED
        self.move(frame(rotation_about((0, 0, 1), float(np.angle(np.exp(1j * angles) @ gaps)))))

    def interference(self) -> Interference:
        free_from_m = self.free_from(0.0)
        touch = self._obstacle.least_unwound_gap(self._unwound, SLACK_M, self.widest_m)[1]
        deepest = 0.0, np.linalg.solve(self.way_from_plug, np.append(touch, 1.0))[:3], 0.0
        meshes = self._plug, self._socket
        queries = [MeshQueries(mesh) for mesh in meshes]
        points = [np.vstack([mesh.vertices, sample_surface(mesh, DEPTH_SAMPLES)[0]]) for mesh in meshes]
        for travel_m in np.linspace(0, free_from_m, DEPTH_POSES, endpoint=False).tolist():
            way_from_plug = pose_on_way(travel_m, self.pitch_m) @ self.way_from_plug
            socket_points = transform_points(np.asarray(np.linalg.inv(way_from_plug)), points[1])
            for in_plug, asked, other in (
                (points[0], transform_points(way_from_plug, points[0]), queries[1]),
                (socket_points, socket_points, queries[0]),
            ):
                inside = other.contains(asked)
                depths = other.distance(asked[inside])
                if len(depths) and depths.max() > deepest[0] + TOUCH_M:
                    deepest = float(depths.max()), in_plug[inside][depths.argmax()], travel_m
        return Interference(deepest[0], tuple(deepest[1].tolist()), deepest[2], free_from_m)


def _seated(plug: Mesh, socket: Mesh, settings: MateSettings) -> _Sweep | None:
    """None where a lowered plug falls through."""
    rotation = rotation_from_quaternion(settings.quaternion_wxyz)
    is_lowered = settings.position_m == "lowest"
    sweep = _Sweep(plug, socket, frame(rotation, (0, 0, 0) if is_lowered else settings.position_m), settings)
    if sweep.pitch_m and "quaternion_wxyz" not in settings.model_fields_set:
        sweep.turn_into_thread()
        # A thread runs out before a bolt's head, so a nut that is drawn against the head stops short of it.
        if "position_m" not in settings.model_fields_set and not sweep.is_free(SLACK_M):
            is_lowered = sweep.is_free(abs(sweep.pitch_m))
    if not is_lowered:
        return sweep
    lowered = (
        [sweep]
        if sweep.pitch_m
        else [_Sweep(plug, socket, _centred(plug, socket, rotation, settings), settings), sweep]
    )
    lowered = [one for one in lowered if one.lower()]
    if len(lowered) > 1 and lowered[1].apart_m > lowered[0].apart_m + CLEARLY_LOWER * sweep.size_m:
        return lowered[1]
    return lowered[0] if lowered else None


def _centred(plug: Mesh, socket: Mesh, rotation: Floats, settings: MateSettings) -> Floats:
    """The `socket_from_plug` with which the middles of the two bounding boxes are in line."""
    axes = rotation_with_z(settings.out)[:, :2]
    across = plug.vertices @ rotation.T @ axes, socket.vertices @ axes
    middles = [(points.min(axis=0) + points.max(axis=0)) / 2 for points in across]
    return frame(rotation, axes @ (middles[1] - middles[0]))
