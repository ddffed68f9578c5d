"""The saved model prepared for a test: one assembly of it, with joints locked or added, and with a floor."""

from collections.abc import Collection
from dataclasses import replace
from xml.etree.ElementTree import Element, fromstring, tostring

import mujoco
import numpy as np

from afb_dag.geometry.frames import frame, quaternion_from_rotation, rotation_from_quaternion
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import MjcfModel
from afb_dag.model.markup import set_attributes
from afb_dag.model.settings.runtime import Runtime
from afb_dag.simulation.specimen import Specimen

ADDED = "rig/"
"""Starts the name of everything that a scenario adds. No name in a package has a slash."""
FLOOR = f"{ADDED}floor"
_OTHERS = f"{ADDED}others"


def assembly_spec(specimen: Specimen, *, locked: bool = True, free: bool = True) -> mujoco.MjSpec:
    """The saved model without its other assemblies. Locking welds its joints; unless `free`, its base is held."""
    spec = specimen.spec() if len(specimen.assembly.bodies) == len(specimen.physics.scene.bodies) else _alone(specimen)
    if locked:
        for element in [*spec.actuators, *spec.equalities, *spec.tendons, *spec.pairs]:
            spec.delete(element)
    for joint in list(spec.joints):
        welded = not free if joint.type == mujoco.mjtJoint.mjJNT_FREE else locked
        if welded:
            spec.delete(joint)
    return spec


def _alone(specimen: Specimen) -> mujoco.MjSpec:
    """Each deletion from a spec takes time for the whole model, so the others are gathered in one body first."""
    names = {specimen.model.body_names[body] for body in specimen.assembly.bodies}
    root = fromstring(specimen.model.xml)
    for world in root.iter("worldbody"):
        others = Element("body", name=_OTHERS)
        others[:] = [top for top in world if names.isdisjoint(body.get("name") for body in top.iter("body"))]
        gone = set(others)
        world[:] = [*(top for top in world if top not in gone), others]
    spec = replace(specimen, model=replace(specimen.model, xml=tostring(root, encoding="unicode"))).spec()
    spec.delete(spec.body(_OTHERS))
    return spec


def jointed_spec(specimen: Specimen, world_from_item: Floats, kind: mujoco.mjtJoint, axes: Floats) -> mujoco.MjSpec:
    """The locked assembly in this pose, free only to slide along, or turn about, these lines through the origin."""
    spec = assembly_spec(specimen, free=False)
    root = spec.worldbody.first_body()
    world_from_root = world_from_item @ frame(rotation_from_quaternion(root.quat), root.pos)
    root.pos, root.quat = np.split(pose_vector(world_from_root), [3])
    rotation = world_from_root[:3, :3]
    for axis in axes:
        root.add_joint(type=kind, pos=-root.pos @ rotation, axis=axis @ rotation)
    return spec


def added_priority(runtime: Runtime) -> int:
    """What a scenario adds gives way to the item's friction, even to a prior, unless the runtime combines the two."""
    return -1 if runtime.friction_combination == "item" else 0


def add_floor(spec: mujoco.MjSpec, specimen: Specimen, thickness_m: float | None = None) -> None:
    """Solid ground, or a plate, with its top at z = 0. Its contacts are as stiff as the runtime's."""
    runtime = specimen.runtime
    reach = 4 * specimen.assembly.size_m + 1
    floor = spec.worldbody.add_geom(
        name=FLOOR,
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        solref=[runtime.contact_time_constant_s, runtime.contact_damping_ratio],
    )
    floor.friction[0] = runtime.floor_friction
    floor.priority = added_priority(runtime)
    if thickness_m is not None:
        floor.type = mujoco.mjtGeom.mjGEOM_BOX
        floor.size = [reach, reach, thickness_m / 2]
        floor.pos = [0, 0, -thickness_m / 2]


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


def pose_vector(world_from_body: Floats) -> Floats:
    return np.concatenate([world_from_body[:3, 3], quaternion_from_rotation(world_from_body[:3, :3])])
