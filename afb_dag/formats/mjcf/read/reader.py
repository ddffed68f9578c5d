"""Read an MJCF model in its reference pose, where every joint is at its `ref`."""

from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np

from afb_dag.formats.mjcf.read.constraints import Contacts, ItemIds, read_constraints
from afb_dag.formats.mjcf.read.fittings import FittingReader
from afb_dag.formats.mjcf.read.geoms import Geoms, is_terrain, local_frame
from afb_dag.formats.mjcf.read.inertials import engine_inertial
from afb_dag.formats.mjcf.read.joints import Actuators, read_joint
from afb_dag.formats.mjcf.read.source_model import saved_model
from afb_dag.formats.mjcf.read.spec import Originals, compile_for_reading, quiet_mujoco
from afb_dag.formats.multibody.bodies import GROUND, fresh_name, make_scene
from afb_dag.formats.multibody.findings import scene_left_out
from afb_dag.formats.multibody.joints import in_series
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Joint
from afb_dag.model.scene import Body, Reading
from afb_dag.physics.articulation.kinematics import moving_joints


def read_mjcf(path: Path, files: Files, whole: bool = True) -> Reading:
    """The file as it is written, defects included, with only the masses that it states.

    Unless it is read `whole`, it has no fittings and no compiled model, which only a package needs.
    """
    with quiet_mujoco():
        model, originals = compile_for_reading(path, files)
        return _read(model, originals if whole else replace(originals, spec=None))


def read_model(model: mujoco.MjModel) -> Reading:
    """A compiled model as the engine has it: its masses, however it came by them, and its float32 meshes."""
    inertials = {body: engine_inertial(model, body) for body in range(1, model.nbody) if model.body_mass[body]}
    return _read(model, Originals(inertials=inertials))


def body_names(model: mujoco.MjModel) -> list[str]:
    """Each body's name by its id. An unnamed one is called after its id."""
    taken = {model.body(index).name for index in range(model.nbody)}
    return [model.body(index).name or fresh_name(f"body_{index}", taken) for index in range(model.nbody)]


def _read(model: mujoco.MjModel, originals: Originals) -> Reading:
    members, scenery = _item_geoms(model)
    layout = _layout(model, list(members))
    geoms = Geoms(model, originals)
    findings = [*originals.findings, *scene_left_out(scenery)]
    free = _free_bodies(model)
    bodies = []
    for index, name in layout.bodies.items():
        body = geoms.body(name, layout.poses[index], members[index], originals.inertials.get(index))
        bodies.append(replace(body, default_density=index in originals.default_density, stated_free=index in free))
    actuators = Actuators(model)
    contacts = Contacts(model)
    joints, frames = _joints(model, layout, originals, actuators, contacts, findings)
    mechanism, couplings = read_constraints(model, layout, joints, actuators, findings)
    mechanism = replace(mechanism, filtered_pairs=contacts.filtered_pairs(layout.bodies))
    if not model.njnt:
        message = "The model has no joint, not even a free one, so the item is fixed to the world."
        findings.append(Finding("base_fixed", "info", message, "For a loose object, set `base: floating`."))
    if originals.spec:
        fittings = FittingReader(originals.spec, model, layout, geoms.colliders)
        mechanism = replace(mechanism, fittings=fittings.read(couplings))
        findings += fittings.findings
    findings += geoms.findings
    scene = make_scene(bodies + frames, mechanism, geoms.palette, findings)
    if originals.spec and (model.nu or moving_joints(mechanism)):
        scene = replace(scene, source_model=saved_model(model))
    return Reading(scene, 1.0, "Z")


def _free_bodies(model: mujoco.MjModel) -> set[int]:
    return set(model.jnt_bodyid[model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)].tolist())


def _item_geoms(model: mujoco.MjModel) -> tuple[dict[int, list[int]], list[str]]:
    """The geoms of each body of the item, and the names of what is only scenery: ground, and mocap targets."""
    members: dict[int, list[int]] = {body: [] for body in range(model.nbody)}
    scenery = []
    for geom, body in enumerate(model.geom_bodyid.tolist()):
        name = model.geom(geom).name
        static = model.body_weldid[body] == 0
        if is_terrain(model, geom) or (static and model.njnt and GROUND.fullmatch(name)):
            scenery.append(f"the ground {name}".strip())
        else:
            members[body].append(geom)
    for body in np.flatnonzero(model.body_mocapid >= 0).tolist():
        if model.njnt and body not in model.body_parentid:
            scenery.append(f"the mocap body {model.body(body).name}".strip())
            del members[body]
    # Beside a mechanism that floats, the world's own geoms can only be its surroundings.
    free = _free_bodies(model)
    if model.njnt > len(free) and all(body in free for body in members if body and not model.body_parentid[body]):
        scenery += [f"the world's geom {model.geom(geom).name}".strip() for geom in members[0]]
        members[0] = []
    if not members[0]:
        del members[0]
    return members, scenery


def _layout(model: mujoco.MjModel, bodies: list[int]) -> ItemIds:
    poses = [np.eye(4)]
    for body in range(1, model.nbody):
        poses.append(poses[model.body_parentid[body]] @ local_frame(model, "body", body))
    names = body_names(model)
    taken = {model.joint(index).name for index in range(model.njnt)}
    joints = {
        index: model.joint(index).name or fresh_name(f"{names[model.jnt_bodyid[index]]}_joint", taken)
        for index in range(model.njnt)
    }
    return ItemIds({body: names[body] for body in bodies}, poses, joints)


def _joints(
    model: mujoco.MjModel,
    layout: ItemIds,
    originals: Originals,
    actuators: Actuators,
    contacts: Contacts,
    findings: list[Finding],
) -> tuple[list[Joint], list[Body]]:
    """A body without a joint is welded to its parent, which may be the world; one with a free joint floats."""
    joints = []
    frames = []
    bodies_taken = set(layout.bodies.values())
    joints_taken = set(layout.joints.values())
    for body, name in layout.bodies.items():
        own = range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])
        if own and model.jnt_type[own[0]] == int(mujoco.mjtJoint.mjJNT_FREE):
            continue
        parent = int(model.body_parentid[body])
        placed = local_frame(model, "body", body)
        weld = Joint("", "fixed", layout.bodies[parent] if parent else None, name, placed, np.eye(4), np.eye(3)[0])
        moving = []
        for index in own:
            named = replace(weld, name=layout.joints[index], collide_with_parent=contacts.with_parent(body))
            moving += read_joint(model, index, named, actuators, index in originals.reversed_joints, findings)
        series = moving or [replace(weld, name=fresh_name(f"{name}_fixed", joints_taken))]
        chained, links = in_series(series, layout.poses[body], bodies_taken)
        joints += chained
        frames += links
    return joints, frames
