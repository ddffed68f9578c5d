"""A saved MJCF in a user's own spec."""

from itertools import count
from pathlib import Path

import mujoco

from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.arrays import Floats

_OPTIONS = ("timestep", "integrator", "solver", "iterations", "cone", "impratio", "noslip_iterations")


def add_to_mujoco(scene: mujoco.MjSpec, file: Path, world_from_item: Floats) -> list[mujoco.MjsBody]:
    """Returns the top bodies. Names get the prefix `NAME/`, numbered from the second copy on.

    Options that the scene leaves at MuJoCo's default take the item's values, under which its evidence holds.
    """
    item = mujoco.MjSpec.from_file(str(file))
    for asset in (*item.meshes, *item.textures):
        if asset.file:
            asset.file = str(file.parent / asset.file)
    usual = mujoco.MjOption()
    for key in _OPTIONS:
        if getattr(scene.option, key) == getattr(usual, key):
            setattr(scene.option, key, getattr(item.option, key))
    item.option = scene.option
    taken = {body.name.partition("/")[0] for body in scene.bodies if "/" in body.name}
    labels = (f"{item.modelname}_{copy}" if copy > 1 else item.modelname for copy in count(1))
    prefix = next(label for label in labels if label not in taken) + "/"
    tops = [body.name for body in item.worldbody.bodies]
    place = scene.worldbody.add_frame(
        pos=world_from_item[:3, 3], quat=quaternion_from_rotation(world_from_item[:3, :3])
    )
    scene.attach(item, prefix=prefix, frame=place)
    return [scene.body(prefix + name) for name in tops]
