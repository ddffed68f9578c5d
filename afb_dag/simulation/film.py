"""Filmstrips and trajectories: what a run leaves in the package."""

from collections.abc import Mapping

import mujoco
import numpy as np

from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.geometry.render import drawing
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.simulation.geoms import body_meshes
from afb_dag.simulation.rig import ADDED, FLOOR
from afb_dag.simulation.trials import Motion

_FLOOR_COLOUR = (0.86, 0.87, 0.84)
_NEAR_M = 0.15
_MOST_ROWS = 120


def filmstrip(motion: Motion, view: tuple[float, float, float], frames: int, size_px: int) -> bytes:
    """The collision shapes at evenly spaced times, from one camera. What the scenario added is orange."""
    model = motion.model
    meshes = body_meshes(model, range(1, model.nbody))
    shown = np.linspace(0, len(motion.times_s) - 1, frames).round().astype(int)
    scenes = [
        {body: transform_mesh(motion.poses[index, body], mesh) for body, mesh in meshes.items()} for index in shown
    ]
    added = {body for body in meshes if model.body(body).name.startswith(ADDED)}
    own = np.vstack([mesh.vertices for scene in scenes for body, mesh in scene.items() if body not in added])
    points = np.vstack([mesh.vertices for scene in scenes for mesh in scene.values()])
    # What has fallen far away from the item is left out of the frame.
    points = points[np.abs(points - np.clip(points, own.min(axis=0), own.max(axis=0))).max(axis=1) < _NEAR_M]
    camera = drawing.fit_camera(points, view)
    floor = _floor(model, motion.poses[0, 0], points)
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


def _floor(model: mujoco.MjModel, world_from_ground: Floats, points: Floats) -> list[drawing.Painted]:
    """A patch of the floor, if there is one, under all the points."""
    geom = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, FLOOR)
    if geom < 0:
        return []
    over = points @ world_from_ground[:3, :3]
    rim = 0.06 * np.ptp(over, axis=0).max()
    (left, front) = over[:, :2].min(axis=0) - rim
    (right, back) = over[:, :2].max(axis=0) + rim
    z = model.geom_pos[geom, 2] - rim / 100
    corners = transform_points(
        world_from_ground, [[left, front, z], [right, front, z], [right, back, z], [left, back, z]]
    )
    return [drawing.Painted(Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]])), _FLOOR_COLOUR)]
