"""`afb_dag.load`."""

import sys
import warnings
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import UsageError
from afb_dag.simulation.loading.mujoco_spec import add_to_mujoco
from afb_dag.simulation.loading.package import SavedPackage


def load(
    package: str | Path,
    into: Any,
    position_m: ArrayLike = (0.0, 0.0, 0.0),
    quaternion_wxyz: ArrayLike = (1.0, 0.0, 0.0, 0.0),
    *,
    configuration: str | None = None,
) -> Any:
    """Add a package to a `mujoco.MjSpec`, a `sapien.Scene` or a PyBullet client, with the item's origin at this pose.

    Returns the engine's own handle: the top `MjsBody`, the `PhysxArticulation` or `Entity`, or the body id. An item in
    several loose pieces gives a list of them. Set the timestep of a SAPIEN scene or a PyBullet client first.
    """
    saved = SavedPackage.at(Path(package).resolve(), configuration)
    pose = _pose(position_m, quaternion_wxyz)
    # An engine that the caller has not imported cannot be the one that is meant.
    sapien = sys.modules.get("sapien")
    if isinstance(into, mujoco.MjSpec):
        handles = add_to_mujoco(into, saved.mjcf, pose)
    elif sapien and isinstance(into, sapien.pysapien.Scene):
        handles = _into_physx(saved, into, pose)
    elif "pybullet" in sys.modules and (isinstance(into, int) or hasattr(into, "loadURDF")):
        handles = _into_bullet(saved, into, pose)
    else:
        remedy = "Pass a mujoco.MjSpec, a sapien.Scene, or a PyBullet client or its id."
        raise UsageError("load_target", f"A package cannot be added to a {type(into).__name__}.", remedy)
    return handles[0] if len(handles) == 1 else handles


def _pose(position_m: ArrayLike, quaternion_wxyz: ArrayLike) -> Floats:
    position = np.asarray(position_m, dtype=np.float64)
    turn = np.asarray(quaternion_wxyz, dtype=np.float64)
    if (position.shape, turn.shape) != ((3,), (4,)) or not turn.any() or not np.isfinite([*position, *turn]).all():
        raise UsageError("load_pose", "A pose is three finite numbers, and a quaternion of four that are not all zero.")
    return frame(rotation_from_quaternion(turn), position)


def _into_physx(saved: SavedPackage, scene: Any, pose: Floats) -> list[Any]:
    from afb_dag.simulation.loading.physx_scene import add_to_physx, renders

    item = saved.item()
    return add_to_physx(scene, item, pose, saved.visuals(item) if renders(scene) else (), saved.mjcf.parent).handles


def _into_bullet(saved: SavedPackage, into: Any, pose: Floats) -> list[int]:
    from afb_dag.simulation.loading.bullet_client import BulletClient, add_to_bullet
    from afb_dag.simulation.loading.bullet_joints import bullet_lacks

    client = BulletClient(into) if isinstance(into, int) else into
    if not client.isConnected():
        raise UsageError("load_target", "The PyBullet client is not connected.", "Call `pybullet.connect` first.")
    item = saved.item()
    for what in bullet_lacks(item):
        warnings.warn(f"Bullet cannot simulate {what} of {saved.name}.", stacklevel=3)
    return add_to_bullet(client, item, pose, saved.visuals(item), saved.mjcf.parent).handles
