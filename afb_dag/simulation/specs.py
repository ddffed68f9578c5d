"""The saved MJCF prepared for a test: one assembly of it, with joints locked or added, and with a floor."""

from collections.abc import Collection
from dataclasses import replace
from xml.etree.ElementTree import Element, fromstring, tostring

import mujoco
import numpy as np

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.formats.mjcf.write.writer import write_mjcf
from afb_dag.geometry.frames import frame, pose_vector, quaternion_from_rotation, rotation_from_quaternion
from afb_dag.model.exports import MjcfModel
from afb_dag.model.markup import set_attributes
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.simulation.staging import ADDED, Added, Floor, Guide, Staging

FLOOR = f"{ADDED}floor"
_OTHERS = f"{ADDED}others"
_JOINTS = {"prismatic": mujoco.mjtJoint.mjJNT_SLIDE, "revolute": mujoco.mjtJoint.mjJNT_HINGE}


def staged_spec(saved: MjcfModel, staging: Staging, runtime: Runtime, replaced: bool = False) -> mujoco.MjSpec:
    """Unless it is `replaced`, `runtime` is the one that the model was saved with."""
    partial = staging.bodies is not None and len(staging.bodies) < len(saved.body_names)
    spec = load_spec(_gathered(saved, staging.bodies or ()) if partial else saved, runtime if replaced else None)
    if partial:
        spec.delete(spec.body(_OTHERS))
    if staging.locked:
        for element in [*spec.actuators, *spec.equalities, *spec.tendons, *spec.pairs]:
            spec.delete(element)
    for joint in list(spec.joints):
        if staging.base != "free" if joint.type == mujoco.mjtJoint.mjJNT_FREE else staging.locked:
            spec.delete(joint)
    if isinstance(staging.base, Guide):
        _add_guide(spec, staging.base)
    if staging.floor:
        _add_floor(spec, staging.floor, runtime)
    for added in staging.added:
        _attach(spec, added, runtime)
    return spec


def _gathered(saved: MjcfModel, bodies: Collection[str]) -> MjcfModel:
    """Each deletion from a spec takes time for the whole model, so the others are gathered in one body first."""
    names = {saved.body_names[body] for body in bodies}
    root = fromstring(saved.xml)
    for world in root.iter("worldbody"):
        others = Element("body", name=_OTHERS)
        others[:] = [top for top in world if names.isdisjoint(body.get("name") for body in top.iter("body"))]
        gone = set(others)
        world[:] = [*(top for top in world if top not in gone), others]
    return replace(saved, xml=tostring(root, encoding="unicode"))


def _add_guide(spec: mujoco.MjSpec, guide: Guide) -> None:
    root = spec.worldbody.first_body()
    world_from_root = guide.world_from_item @ frame(rotation_from_quaternion(root.quat), root.pos)
    root.pos, root.quat = np.split(pose_vector(world_from_root), [3])
    rotation = world_from_root[:3, :3]
    for name, axis in zip(guide.joints, guide.axes, strict=True):
        root.add_joint(name=name, type=_JOINTS[guide.kind], pos=-root.pos @ rotation, axis=axis @ rotation)


def _yielding_priority(runtime: Runtime) -> int:
    """What a scenario adds gives way to the item's friction, even to a prior, unless the runtime combines the two."""
    return -1 if runtime.friction_combination == "item" else 0


def _add_floor(spec: mujoco.MjSpec, floor: Floor, runtime: Runtime) -> None:
    """Its contacts are as stiff as the runtime's."""
    geom = spec.worldbody.add_geom(
        name=FLOOR,
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        pos=[0, 0, floor.height_m],
        solref=[runtime.contact_time_constant_s, runtime.contact_damping_ratio],
        priority=_yielding_priority(runtime),
    )
    geom.friction[0] = runtime.floor_friction
    if floor.thickness_m is not None:
        geom.type = mujoco.mjtGeom.mjGEOM_BOX
        geom.size = [floor.half_side_m, floor.half_side_m, floor.thickness_m / 2]
        geom.pos[2] -= floor.thickness_m / 2


def _attach(spec: mujoco.MjSpec, added: Added, runtime: Runtime) -> None:
    child = load_spec(write_mjcf(added.item, SimulationSettings(runtimes={"default": runtime})))
    child.option = spec.option
    for geom in child.geoms if added.yields else ():
        geom.priority = _yielding_priority(runtime)
        geom.condim = 3
        geom.margin = 0.0
    position, turn = np.split(pose_vector(added.world_from_item), [3])
    spec.attach(child, prefix=added.named(""), frame=spec.worldbody.add_frame(pos=position, quat=turn))


def with_joints_locked(saved: MjcfModel, free: Collection[str], posed: mujoco.MjData) -> MjcfModel:
    """The model with only the `free` joints. The base and the other joints are welded where they are in `posed`.

    They are removed, since a constraint would yield and a huge armature makes the solver stop early.
    """
    joints = {name: saved.joint_names[name] for name in free}
    locked = set(saved.joint_names.values()) - set(joints.values())
    root = fromstring(saved.xml)
    parents = {child: parent for parent in root.iter() for child in parent}
    for body in root.iter("body"):
        removed = [one for one in body if one.tag == "freejoint" or (one.tag == "joint" and one.get("name") in locked)]
        if removed:
            body[:] = [child for child in body if child not in removed]
            own = posed.body(body.get("name"))
            parent = posed.body(parents[body].get("name", "world"))
            parent_from_world = parent.xmat.reshape(3, 3).T
            rotation = parent_from_world @ own.xmat.reshape(3, 3)
            position = parent_from_world @ (own.xpos - parent.xpos)
            set_attributes(body, pos=position, quat=quaternion_from_rotation(rotation))
    _remove_what_acts_on(root, locked)
    kept = {entry.get("name") for entry in root.findall("equality/*")}
    latches = {latch: name for latch, name in saved.latch_names.items() if name in kept}
    return replace(saved, xml=tostring(root, encoding="unicode"), joint_names=joints, latch_names=latches)


def _remove_what_acts_on(root: Element, joints: set[str]) -> None:
    for section in (*root.findall("tendon/fixed"), *root.findall("equality")):
        section[:] = [entry for entry in section if joints.isdisjoint(map(entry.get, ("joint", "joint1", "joint2")))]
    for section in root.findall("tendon"):
        section[:] = [tendon for tendon in section if len(tendon)]
    tendons = {None, *(tendon.get("name") for tendon in root.findall("tendon/fixed"))}
    for section in root.findall("actuator"):
        section[:] = [drive for drive in section if drive.get("joint") not in joints and drive.get("tendon") in tendons]
