"""The saved MJCF prepared for a test: one assembly of it, with joints locked or added, and with a floor."""

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.formats.mjcf.write.writer import write_mjcf
from afb_dag.geometry.frames import frame, pose_vector, rotation_from_quaternion
from afb_dag.model.exports import MjcfModel
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.simulation.parts import only_bodies, with_base_held, with_joints_locked
from afb_dag.simulation.staging import ADDED, Added, Floor, Guide, Staging

FLOOR = f"{ADDED}floor"
_JOINTS = {"prismatic": mujoco.mjtJoint.mjJNT_SLIDE, "revolute": mujoco.mjtJoint.mjJNT_HINGE}


def staged_spec(saved: MjcfModel, staging: Staging, runtime: Runtime, replaced: bool = False) -> mujoco.MjSpec:
    """Unless it is `replaced`, `runtime` is the one that the model was saved with."""
    part = saved if staging.bodies is None else only_bodies(saved, staging.bodies)
    part = with_joints_locked(part, (), {}) if staging.locked else part
    spec = load_spec(part if staging.base == "free" else with_base_held(part), runtime if replaced else None)
    for pair in list(spec.pairs) if staging.locked else ():
        spec.delete(pair)
    if isinstance(staging.base, Guide):
        _add_guide(spec, staging.base)
    if staging.floor:
        _add_floor(spec, staging.floor, runtime)
    for added in staging.added:
        _attach(spec, added, runtime)
    return spec


def _add_guide(spec: mujoco.MjSpec, guide: Guide) -> None:
    root = spec.worldbody.first_body()
    world_from_root = guide.world_from_item @ frame(rotation_from_quaternion(root.quat), root.pos)
    root.pos, root.quat = np.split(pose_vector(world_from_root), [3])
    rotation = world_from_root[:3, :3]
    for name, axis in zip(guide.joints, guide.axes, strict=True):
        root.add_joint(name=name, type=_JOINTS[guide.kind], pos=-root.pos @ rotation, axis=axis @ rotation)


def _give_way(geom: mujoco.MjsGeom, spec: mujoco.MjSpec, runtime: Runtime) -> None:
    """What a scenario adds takes on the item's contact values, even a prior, unless the runtime combines the two."""
    geom.priority = 0
    geom.condim = 3
    geom.margin = 0.0
    if runtime.friction_combination == "item":
        # A source's geom with one contact dimension has its friction only against one of equal priority with three.
        geom.priority = 0 if any(own.condim == 1 for own in spec.geoms) else -1
        geom.friction = np.zeros(3)


def _add_floor(spec: mujoco.MjSpec, floor: Floor, runtime: Runtime) -> None:
    """Its contacts are as stiff as the runtime's."""
    geom = spec.worldbody.add_geom(
        name=FLOOR,
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        pos=[0, 0, floor.height_m],
        solref=[runtime.contact_time_constant_s, runtime.contact_damping_ratio],
    )
    geom.friction[0] = runtime.floor_friction
    _give_way(geom, spec, runtime)
    if floor.thickness_m is not None:
        geom.type = mujoco.mjtGeom.mjGEOM_BOX
        geom.size = [floor.half_side_m, floor.half_side_m, floor.thickness_m / 2]
        geom.pos[2] -= floor.thickness_m / 2


def _attach(spec: mujoco.MjSpec, added: Added, runtime: Runtime) -> None:
    child = load_spec(write_mjcf(added.item, SimulationSettings(runtimes={"default": runtime})))
    child.option = spec.option
    for geom in child.geoms if added.yields else ():
        _give_way(geom, spec, runtime)
    position, turn = np.split(pose_vector(added.world_from_item), [3])
    spec.attach(child, prefix=added.named(""), frame=spec.worldbody.add_frame(pos=position, quat=turn))
