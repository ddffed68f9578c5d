"""An item's records as a scenario or a trial changes them, for the engines that are built from records."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.geometry.convex import transform_convex
from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import exported_inertial
from afb_dag.model.joints import Drive, Joint, Mechanism
from afb_dag.model.mass import Inertial, MassRecord
from afb_dag.model.scene import Body
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.physics.articulation.kinematics import body_poses, inverse, joint_motion
from afb_dag.physics.mass.inertia import combine, transform_inertial
from afb_dag.simulation.staging import ADDED, Guide

_CARRIAGE_SHARE = 1e-4
"""Of the heaviest body's mass and inertia, for a guide's links: too little to measure, and enough for float32."""
_STEADYING = 1e5
_X = np.array([1.0, 0.0, 0.0])


def with_joints(item: ExportedItem, change: Callable[[Joint], Joint]) -> ExportedItem:
    return replace(item, mechanism=replace(item.mechanism, joints=tuple(map(change, item.mechanism.joints))))


def welded(item: ExportedItem, free: Collection[str], coordinates: Mapping[str, float]) -> ExportedItem:
    """With all but the `free` joints welded at their coordinates. What touched before touches still."""
    whole = item.mechanism
    at = {joint.name: 0.0 if joint.name in free else coordinates.get(joint.name, 0.0) for joint in whole.joints}

    def weld(joint: Joint) -> Joint:
        if joint.name in free or joint.kind == "fixed":
            leads = joint.mimic is None or joint.mimic.joint in free
            return replace(joint, collide_with_parent=True, mimic=joint.mimic if leads else None)
        placed = joint.parent_from_joint @ joint_motion(joint, at[joint.name])
        return Joint(joint.name, "fixed", joint.parent, joint.child, placed, joint.child_from_joint, joint.axis)

    poses = body_poses(item.scene, whole, at)
    moved = {body.name: poses[body.name] @ np.linalg.inv(body.item_from_body) for body in item.scene.bodies}
    moving = {joint.child for joint in whole.joints if joint.name in free}
    for joint in whole.joints:
        if joint.parent in moving:
            moving.add(joint.child)
    loops = [loop for loop in whole.loops if moving.intersection(loop.bodies)]
    tendons = [replace(one, joints=tuple(term for term in one.joints if term[0] in free)) for one in whole.tendons]
    mechanism = replace(
        whole,
        joints=tuple(map(weld, whole.joints)),
        loops=tuple(replace(loop, anchor_m=transform_points(moved[loop.bodies[0]], loop.anchor_m)) for loop in loops),
        tendons=tuple(tendon for tendon in tendons if tendon.joints),
        latches=tuple(latch for latch in whole.latches if latch.joint in free),
        filtered_pairs=tuple(filtered_pairs(item.scene, whole)),
    )
    bodies = tuple(replace(body, item_from_body=poses[body.name]) for body in item.scene.bodies)
    return replace(item, scene=replace(item.scene, bodies=bodies), mechanism=mechanism)


def held(item: ExportedItem, carriage: str | None = None) -> ExportedItem:
    """With every floating tree welded to the world, or to that body."""
    children = {joint.child for joint in item.mechanism.joints} | {carriage}
    mounts = [
        Joint(f"{ADDED}mount_{index}", "fixed", carriage, body.name, body.item_from_body, np.eye(4), _X)
        for index, body in enumerate(item.scene.bodies)
        if body.name not in children
    ]
    guides = [joint for joint in item.mechanism.joints if joint.name.startswith(ADDED)]
    others = [joint for joint in item.mechanism.joints if joint not in guides]
    return replace(item, mechanism=replace(item.mechanism, joints=(*guides, *mounts, *others)))


def guided(item: ExportedItem, guide: Guide) -> ExportedItem:
    """In the world's frame, on a chain of light links that have the names of their joints."""
    names = guide.joints
    chain = zip(names, [None, *names], guide.axes, strict=False)
    joints = tuple(Joint(name, guide.kind, parent, name, np.eye(4), np.eye(4), axis) for name, parent, axis in chain)
    placed = [replace(body, item_from_body=guide.world_from_item @ body.item_from_body) for body in item.scene.bodies]
    heaviest = max((exported_inertial(item.mass.bodies, body.name) for body in placed), key=lambda one: one.mass_kg)
    moment = _CARRIAGE_SHARE * np.linalg.eigvalsh(heaviest.inertia_kg_m2)[0]
    light = Inertial(_CARRIAGE_SHARE * heaviest.mass_kg, np.zeros(3), moment * np.eye(3))
    carriage = replace(next(iter(item.mass.bodies.values())), inertial=light)
    on_rails = replace(
        item,
        scene=replace(item.scene, bodies=(*(Body(name, ()) for name in names), *placed)),
        mechanism=replace(item.mechanism, joints=(*joints, *item.mechanism.joints)),
        mass=MassRecord({**item.mass.bodies, **dict.fromkeys(names, carriage)}),
    )
    return held(on_rails, names[-1])


def with_latches(item: ExportedItem, engaged: Collection[str]) -> ExportedItem:
    latches = tuple(replace(latch, engaged=latch.name in engaged) for latch in item.mechanism.latches)
    return replace(item, mechanism=replace(item.mechanism, latches=latches))


def with_drives(item: ExportedItem, change: Callable[[str, Drive], Drive | None]) -> ExportedItem:
    """`change` takes the name of a driven joint or tendon, and its drive."""
    item = with_joints(item, lambda one: replace(one, drive=change(one.name, one.drive)) if one.drive else one)
    tendons = tuple(replace(t, drive=change(t.name, t.drive)) if t.drive else t for t in item.mechanism.tendons)
    return replace(item, mechanism=replace(item.mechanism, tendons=tendons))


def steadied(item: ExportedItem, world_from_item: Floats) -> ExportedItem:
    """A locked item as one free body in that pose, with so much inertia that it does not turn."""
    top = next(body for body in item.scene.bodies if body.name not in {joint.child for joint in item.mechanism.joints})
    moves = {body.name: inverse(top.item_from_body) @ body.item_from_body for body in item.scene.bodies}
    shapes = [
        (transform_convex(moves[b], shape), contact) for b, each in item.shapes.items() for shape, contact in each
    ]
    whole = combine([transform_inertial(move, exported_inertial(item.mass.bodies, b)) for b, move in moves.items()])
    heavy = replace(whole, inertia_kg_m2=_STEADYING * np.trace(whole.inertia_kg_m2) * np.eye(3))
    return replace(
        item,
        scene=replace(item.scene, bodies=(replace(top, item_from_body=world_from_item @ top.item_from_body),)),
        mechanism=Mechanism(),
        shapes={top.name: tuple(shapes)},
        mass=MassRecord({top.name: replace(next(iter(item.mass.bodies.values())), inertial=heavy)}),
    )
