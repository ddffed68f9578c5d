"""An item in a SAPIEN scene, built from its records. SAPIEN's URDF loader drops friction and misreads some mimics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import sapien
from sapien import physx

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mimics import with_tendons_on_leaders
from afb_dag.formats.urdf.write.writer import pieces
from afb_dag.geometry.frames import frame, quaternion_from_rotation, rotation_with_z
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError
from afb_dag.model.exports import Visual, exported_inertial
from afb_dag.model.joints import Joint
from afb_dag.model.mass import Inertial
from afb_dag.model.materials import Contact
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.physics.mass.inertia import principal_axes
from afb_dag.simulation.loading.loaded import LoadedItem
from afb_dag.simulation.loading.physx_joints import add_couplings, add_loop, add_passive, set_motion, with_tendon_paths

_X_TO_Z = frame(np.array([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]))
"""PhysX's cylinders, capsules and joints lie along X."""
_FILTER_BITS = 32
_FILTER_IDS = count()
"""SAPIEN filters two shapes only where they have the same 16-bit id, so each item takes one of its own."""
_MOUNT = Inertial(1.0, np.zeros(3), np.eye(3))
"""Of the link that stands for the world. It is fixed, so any values will do."""


def add_to_physx(
    scene: Any, item: ExportedItem, world_from_item: Floats, visuals: Sequence[Visual] = (), folder: Path = Path()
) -> LoadedItem:
    """The visuals' files are in `folder`."""
    loaded = LoadedItem()
    groups = _ignore_groups(item)
    filter_id = next(_FILTER_IDS) % 0xFFFF + 1
    for piece in (
        replace(piece, mechanism=with_tendon_paths(with_tendons_on_leaders(piece.mechanism))) for piece in pieces(item)
    ):
        components = _components(piece)
        top = next(iter(components))
        poses = {None: np.eye(4)} | {body.name: body.item_from_body for body in piece.scene.bodies}
        entities = []
        for name, component in components.items():
            entity = sapien.Entity()
            entity.name = component.name = item.names.get(name or "", name or "world")
            for shape, contact in item.shapes.get(name or "", ()):
                collider = _collider(shape, contact)
                collider.set_collision_groups([1, 1, groups.get(name or "", 0), filter_id])
                component.attach(collider)
            _set_mass(component, exported_inertial(item.mass.bodies, name) if name else _MOUNT)
            entity.add_component(component)
            if shown := [visual for visual in visuals if visual.body == name]:
                entity.add_component(_looks(shown, folder))
            entities.append(entity)
        for joint in piece.mechanism.joints:
            loaded.joints[joint.name] = components[joint.child].joint
            set_motion(loaded.joints[joint.name], joint, *map(as_pose, joint_frames_along_x(joint)))
        entities[0].pose = as_pose(world_from_item @ poses[top])
        if piece.mechanism.joints:
            add_couplings(components, piece, scene.timestep)
        for entity in entities:
            scene.add_entity(entity)
        _finish(piece, components, scene.timestep)
        loaded.bodies.update({name: component for name, component in components.items() if name})
        loaded.handles.append(components[top].articulation if piece.mechanism.joints else entities[0])
    poses = {None: np.eye(4)} | {body.name: body.item_from_body for body in item.scene.bodies}
    for loop in item.mechanism.loops:
        anchors = [as_pose(np.linalg.inv(poses[body]) @ frame(position=loop.anchor_m)) for body in loop.bodies]
        add_loop([loaded.bodies[body] for body in loop.bodies], anchors)
    return loaded


def renders(scene: Any) -> bool:
    """A scene for a machine without a Vulkan device has no render system, and SAPIEN says so only by raising."""
    try:
        return scene.render_system is not None
    except RuntimeError:
        return False


def as_pose(matrix: Floats) -> Any:
    return sapien.Pose(matrix[:3, 3], quaternion_from_rotation(matrix[:3, :3]))


def material(contact: Contact) -> Any:
    return physx.PhysxMaterial(contact.static_friction, contact.dynamic_friction, contact.restitution)


def joint_frames_along_x(joint: Joint) -> tuple[Floats, Floats]:
    turn = frame(rotation_with_z(joint.axis)) @ _X_TO_Z
    return joint.parent_from_joint @ turn, joint.child_from_joint @ turn


def _components(piece: ExportedItem) -> dict[str | None, Any]:
    """Parents first. None is the world."""
    joints = piece.mechanism.joints
    if not joints:
        return {piece.scene.bodies[0].name: physx.PhysxRigidDynamicComponent()}
    top = joints[0].parent
    links = {top: physx.PhysxArticulationLinkComponent()}
    links[top].joint.type = "undefined" if top else "fixed"
    for joint in joints:
        links[joint.child] = physx.PhysxArticulationLinkComponent(links[joint.parent])
    return links


def _finish(piece: ExportedItem, components: Mapping[str | None, Any], timestep_s: float) -> None:
    """What can be set only once the links are in a scene."""
    held = {latch.joint: latch.position for latch in piece.mechanism.latches if latch.engaged}
    for joint in piece.mechanism.joints:
        if joint.kind != "fixed":
            link = components[joint.child]
            add_passive(components[joint.parent], link, joint, timestep_s)
            if joint.name in held:
                link.joint.limit = [held[joint.name]] * 2
    if articulation := getattr(next(iter(components.values())), "articulation", None):
        # Until this or a step, every link but the root reports that it is at the origin.
        articulation.qpos = articulation.qpos


def _set_mass(component: Any, inertial: Inertial) -> None:
    moments, axes = principal_axes(inertial.inertia_kg_m2)
    component.mass = inertial.mass_kg
    component.cmass_local_pose = as_pose(frame(axes, inertial.centre_m))
    component.inertia = moments
    component.linear_damping = component.angular_damping = 0.0


def _collider(shape: Convex, contact: Contact) -> Any:
    if isinstance(shape, Hull):
        # Cooking merges points within about a millimetre of a face, so the hull is cooked at unit size and scaled back.
        middle = shape.vertices.mean(axis=0)
        _, axes = principal_axes(np.cov(shape.vertices.T))
        points = (shape.vertices - middle) @ axes
        sides = np.ptp(points, axis=0)
        collider = physx.PhysxCollisionShapeConvexMesh(points / sides, sides, material(contact))
        collider.local_pose = as_pose(frame(axes, middle))
        return collider
    kind = getattr(physx, f"PhysxCollisionShape{shape.kind.title()}")
    collider = kind(shape.size_m, material(contact)) if shape.kind == "box" else kind(*shape.size_m, material(contact))
    collider.local_pose = as_pose(shape.body_from_shape if shape.kind == "box" else shape.body_from_shape @ _X_TO_Z)
    return collider


def _looks(visuals: Sequence[Visual], folder: Path) -> Any:
    builder = sapien.ActorBuilder()
    for visual in visuals:
        finish = visual.finish
        look = sapien.render.RenderMaterial(
            base_color=finish.rgba, roughness=finish.roughness, metallic=finish.metallic
        )
        if finish.texture:
            look.base_color_texture = sapien.render.RenderTexture2D(str(folder / finish.texture))
        pose = as_pose(np.eye(4) if visual.body_from_mesh is None else visual.body_from_mesh)
        builder.add_visual_from_file(str(folder / visual.portable_file), pose, material=look)
    return builder.build_render_component()


def _ignore_groups(item: ExportedItem) -> dict[str, int]:
    """Each bit is a set of bodies that all ignore each other. PhysX itself never collides a link with its parent."""
    jointed = {frozenset((joint.parent, joint.child)) for joint in item.mechanism.joints}
    pairs = filtered_pairs(item.scene, item.mechanism)
    apart = jointed | set(map(frozenset, pairs))
    sets: list[set[str]] = []
    for pair in (set(pair) for pair in pairs if frozenset(pair) not in jointed):
        fits = (one for one in sets if all(a == b or frozenset((a, b)) in apart for a in pair for b in one))
        if (chosen := next(fits, None)) is None:
            sets.append(pair)
        else:
            chosen.update(pair)
    if len(sets) > _FILTER_BITS:
        message = f"The collision filters of {item.name} need {len(sets)} groups, and SAPIEN has {_FILTER_BITS}."
        raise InputError("engine_lacks", message, "Filter fewer pairs of bodies, or use another engine.")
    return {body: sum(1 << bit for bit, one in enumerate(sets) if body in one) for body in item.shapes}
