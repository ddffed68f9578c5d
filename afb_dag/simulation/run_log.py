"""The evidence of simulated runs: one uniform entry for each, with its trajectory and its filmstrip."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from afb_dag.geometry.frames import pose_vector, transform_points
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.geometry.render import drawing
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.digests import sha256
from afb_dag.model.measure import Measure
from afb_dag.model.names import unique_identifiers
from afb_dag.model.settings.runtime import Runtime
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.staging import ADDED
from afb_dag.simulation.trials import Motion, Trial

RunOutcome = Literal["passed", "failed"]
SMALL_FILM = (4, 96)
LARGE_FILM = (6, 176)
"""Frames, and pixels a side."""
_FLOOR_COLOUR = (0.86, 0.87, 0.84)
_FLOOR_RIM = 0.06
"""The floor reaches this share of the scene's width beyond it, so that nothing seems to stand at an edge."""
_NEAR_M = 0.15
"""The frame holds what is this near to the item: a whole gripper, but no ball that fell away."""
_MOST_ROWS = 120
"""Enough for a smooth chart, at a few kilobytes a run."""


@dataclass(frozen=True)
class RunContext:
    """All that a result holds for, beside its initial state."""

    runtime: Runtime | Mapping[str, object]
    engine: str
    mjcf_sha256: str
    geometry_checksums: dict[str, str]


@dataclass(frozen=True)
class RunEntry:
    """`quantity` to `limit` repeat the first of `measures` that failed, or else the first.

    A run starts at rest, with `body` at `initial_pose` (a position and a quaternion) and the joints at `initial_qpos`.
    """

    name: str
    body: str
    tasks: tuple[str, ...]
    outcome: RunOutcome
    quantity: str | None
    measured: float | None
    predicted: float | None
    limit: float | None
    measures: tuple[Measure, ...]
    note: str
    context: str
    initial_pose: tuple[float, ...]
    initial_qpos: tuple[float, ...]
    repeatable: bool | None
    trajectory: str | None
    filmstrip: str | None


def significant(value: float) -> float:
    return float(f"{value:.6g}") + 0.0


class RunLog:
    """Collects the files and the contexts of a stage's runs under `evidence/FOLDER/`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._stems: list[str] = []
        self.files: dict[str, bytes] = {}
        self.contexts: dict[str, RunContext] = {}

    def path(self, stem: str) -> str:
        """A file name, without its suffix, that no other run has."""
        self._stems += unique_identifiers([stem.lower()], self._stems)
        return f"evidence/{self._folder}/{self._stems[-1]}"

    def bind(self, specimen: Specimen) -> str:
        """Note the specimen's context, and return its name."""
        if specimen.context not in self.contexts:
            engine = specimen.engine
            checksum = sha256(specimen.model.xml.encode())
            geometry = {body: mesh.geometry_checksum for body, mesh in specimen.physics.meshes.items()}
            self.contexts[specimen.context] = RunContext(
                engine.settings or specimen.runtime, engine.version, checksum, geometry
            )
        return specimen.context

    def record(
        self, name: str, specimen: Specimen, trial: Trial, stem: str, film: tuple[int, int], tasks: Sequence[str] = ()
    ) -> RunEntry:
        table = None
        strip = None
        pose = np.empty(0)
        qpos = np.empty(0)
        if trial.motion is not None:
            body = trial.motion.world.bodies.index(specimen.model.body_names[specimen.assembly.name])
            pose = pose_vector(trial.motion.poses[0, body])
            qpos = trial.motion.qpos[0]
            path = self.path(stem)
            table = f"{path}.csv"
            strip = f"{path}.png"
            self.files[table] = trajectory(trial.motion.times_s, trial.columns)
            self.files[strip] = filmstrip(trial.motion, trial.camera_direction, *film)
        measures = rounded(trial.measures)
        shown = next((new for new, old in zip(measures, trial.measures, strict=True) if not old.passed), None)
        shown = shown or next(iter(measures), None)
        return RunEntry(
            name=name,
            body=specimen.assembly.name,
            tasks=tuple(tasks),
            outcome="passed" if trial.passed else "failed",
            quantity=shown.quantity if shown else None,
            measured=shown.measured if shown else None,
            predicted=shown.predicted if shown else None,
            limit=shown.limit if shown else None,
            measures=measures,
            note=" ".join(filter(None, [trial.fault, trial.note])),
            context=self.bind(specimen),
            initial_pose=tuple((pose.round(9) + 0.0).tolist()),
            initial_qpos=tuple((qpos.round(9) + 0.0).tolist()),
            repeatable=None,
            trajectory=table,
            filmstrip=strip,
        )


def rounded(measures: Sequence[Measure]) -> tuple[Measure, ...]:
    return tuple(
        replace(
            measure,
            measured=significant(round(float(measure.measured), 12)),
            predicted=None if measure.predicted is None else significant(measure.predicted),
            limit=None if measure.limit is None else significant(measure.limit),
        )
        for measure in measures
    )


def filmstrip(motion: Motion, camera_direction: tuple[float, float, float], frames: int, size_px: int) -> bytes:
    """The collision shapes at evenly spaced times, from one camera. What the scenario added is orange."""
    meshes = motion.world.meshes()
    shown = np.linspace(0, len(motion.times_s) - 1, frames).round().astype(int)
    scenes = [
        {body: transform_mesh(motion.poses[index, body], mesh) for body, mesh in meshes.items()} for index in shown
    ]
    added = {body for body in meshes if motion.world.bodies[body].startswith(ADDED)}
    own = np.vstack([mesh.vertices for scene in scenes for body, mesh in scene.items() if body not in added])
    points = np.vstack([mesh.vertices for scene in scenes for mesh in scene.values()])
    # What has fallen far away from the item is left out of the frame.
    points = points[np.abs(points - np.clip(points, own.min(axis=0), own.max(axis=0))).max(axis=1) < _NEAR_M]
    camera = drawing.fit_camera(points, camera_direction)
    floor = _floor(motion.world.floor_m, motion.poses[0, 0], points)
    colours = {body: drawing.ORANGE if body in added else drawing.CLAY for body in meshes}
    images = [
        drawing.render(
            [*floor, *(drawing.Painted(mesh, colours[b]) for b, mesh in scene.items())], camera, size=size_px
        )
        for scene in scenes
    ]
    return drawing.png(drawing.side_by_side(images, [f"{motion.times_s[index]:.2f} s" for index in shown]))


def trajectory(times_s: Floats, columns: Mapping[str, Floats]) -> bytes:
    """CSV with a header row. The first column is `time_s`."""
    rows = np.column_stack([times_s, *columns.values()]).round(4) + 0.0
    kept = np.unique(np.linspace(0, len(rows) - 1, _MOST_ROWS).round().astype(int))
    lines = [
        ",".join(["time_s", *columns]),
        *(",".join(f"{value:.6g}" for value in row) for row in rows[kept].tolist()),
    ]
    return ("\n".join(lines) + "\n").encode()


def _floor(height_m: float | None, world_from_ground: Floats, points: Floats) -> list[drawing.Painted]:
    """A patch of the floor, if there is one, under all the points."""
    if height_m is None:
        return []
    over = points @ world_from_ground[:3, :3]
    rim = _FLOOR_RIM * np.ptp(over, axis=0).max()
    (left, front) = over[:, :2].min(axis=0) - rim
    (right, back) = over[:, :2].max(axis=0) + rim
    z = height_m - rim / 100
    corners = transform_points(
        world_from_ground, [[left, front, z], [right, front, z], [right, back, z], [left, back, z]]
    )
    return [drawing.Painted(Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]])), _FLOOR_COLOUR)]
