"""`art.usda`: joints, articulation roots, collision filters, and the constraints outside the tree."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from pxr import Sdf

from afb_dag.formats.mimics import mimic_chain, with_direct_mimics
from afb_dag.formats.usd.write.joints import PRIM_TYPES, axis_token, define_joint, put_mimic, put_sides
from afb_dag.formats.usd.write.opinions import Opinions
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.formats.usd.write.specs import TYPES, apply, define_in_scope, over, put, put_typed, relate
from afb_dag.geometry.frames import frame
from afb_dag.model.arrays import Floats
from afb_dag.model.joints import Drive, Joint, Latch, Loop, Mechanism, Tendon
from afb_dag.model.package_format import PACKAGE_FORMAT
from afb_dag.model.scene import Scene
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.physics.articulation.kinematics import joint_motion

ENDLESS_RAD = 1e29
"""Finite in single precision, and in degrees so large that readers take it for no limit."""


def write_articulation(
    opinions: Opinions, paths: PrimPaths, scene: Scene, mechanism: Mechanism, package_format: int = PACKAGE_FORMAT
) -> None:
    """A joint is a proposal until its own claim is approved; what spans joints, until all of them are."""
    joints = {joint.name: joint for joint in mechanism.joints}
    portable = package_format > 1
    claims = {claim.subject: claim for claim in mechanism.claims}
    for joint in _portable_joints(mechanism) if portable else mechanism.joints:
        spec = define_joint(opinions.layer_for([claims.get(joint.name)]), paths, joint)
        if joint.mimic:
            leader = joints[joint.mimic.joint]
            chain = mimic_chain(joints, joints[joint.name]) if portable else [joint, leader]
            layer = opinions.layer_for(claims.get(member.name) for member in chain)
            put_mimic(over(layer, spec.path), paths, joint, leader)

    layer = opinions.layer_for(mechanism.claims)
    for root in _articulation_roots(paths, mechanism):
        apply(over(layer, root), "PhysicsArticulationRootAPI")
    filtered: dict[str, list[str]] = {}
    for first, second in filtered_pairs(scene, mechanism):
        filtered.setdefault(first, []).append(paths.body(second))
    for body, others in filtered.items():
        apply(over(layer, paths.body(body)), "PhysicsFilteredPairsAPI")
        relate(over(layer, paths.body(body)), "physics:filteredPairs", others)
    for loop in mechanism.loops:
        _define_loop(layer, paths, loop, {body.name: body.item_from_body for body in scene.bodies})
    for latch in mechanism.latches:
        _define_latch(layer, paths, latch, joints[latch.joint], as_weld=package_format > 2)
    for tendon in mechanism.tendons:
        _define_tendon(layer, paths, tendon)


def _portable_joints(mechanism: Mechanism) -> Iterator[Joint]:
    """The same joints, as Newton and PhysX need them.

    Newton refuses a mimic of a mimic, and reads an effort limit only from a drive. PhysX couples no revolute joint
    that lacks limits.
    """
    joints = with_direct_mimics(mechanism).joints
    coupled = {name for joint in joints if joint.mimic for name in (joint.name, joint.mimic.joint)}
    for joint in joints:
        if joint.name in coupled and joint.kind == "revolute" and joint.limits is None:
            joint = replace(joint, limits=(-ENDLESS_RAD, ENDLESS_RAD))
        yield replace(joint, drive=Drive(0.0, 0.0)) if joint.max_effort and joint.drive is None else joint


def _articulation_roots(paths: PrimPaths, mechanism: Mechanism) -> list[str]:
    """The base body of each floating tree, and the world joint of each fixed one: anywhere else, the parser guesses."""
    children = {joint.child for joint in mechanism.joints}
    parents = {joint.parent for joint in mechanism.joints}
    fixed = [j for j in mechanism.joints if j.parent is None and (j.child in parents or j.kind != "fixed")]
    floating = [body for body in paths.body_names if body in parents and body not in children]
    return [*(paths.joint(joint.name) for joint in fixed), *map(paths.body, floating)]


def _define_loop(layer: Sdf.Layer, paths: PrimPaths, loop: Loop, poses: Mapping[str, Floats]) -> None:
    spec = define_in_scope(layer, paths.constraint("loop", loop.name), "PhysicsSphericalJoint")
    anchor = frame(position=loop.anchor_m)
    put_sides(spec, paths, *((body, np.linalg.inv(poses[body]) @ anchor) for body in loop.bodies))
    put(spec, {"physics:excludeFromArticulation": True})


def _define_latch(layer: Sdf.Layer, paths: PrimPaths, latch: Latch, joint: Joint, as_weld: bool) -> None:
    """A second joint without freedom, which `physics:jointEnabled` engages. Its frames meet where it holds.

    Newton's MuJoCo solver reads those frames only from a weld, and holds any other fixed joint in the reference pose.
    Before package format 3, a slide was held off zero by a prismatic joint with equal limits.
    """
    slid = joint.kind == "prismatic" and latch.position != 0 and not as_weld
    spec = define_in_scope(layer, paths.constraint("latch", latch.name), PRIM_TYPES["prismatic" if slid else "fixed"])
    token, turn = axis_token(joint)
    held = joint_motion(joint, 0.0 if slid else latch.position)
    sides = (joint.parent, joint.parent_from_joint @ held @ turn), (joint.child, joint.child_from_joint @ turn)
    put_sides(spec, paths, *sides)
    if as_weld:
        apply(spec, "MjcEqualityWeldAPI")
    if slid:
        put(spec, {"physics:axis": token, "physics:lowerLimit": latch.position, "physics:upperLimit": latch.position})
    flags = {
        "excludeFromArticulation": True,
        "jointEnabled": latch.engaged,
        "collisionEnabled": joint.collide_with_parent,
    }
    put(spec, {f"physics:{key}": value for key, value in flags.items()})
    relate(spec, "afb:latchedJoint", [paths.joint(joint.name)])


def _define_tendon(layer: Sdf.Layer, paths: PrimPaths, tendon: Tendon) -> None:
    """UsdPhysics has no tendon. This keeps its data, in SI units, for a consumer to act on."""
    spec = define_in_scope(layer, paths.constraint("tendon", tendon.name), "Scope")
    relate(spec, "afb:tendon:joints", [paths.joint(joint) for joint, _ in tendon.joints])
    put_typed(spec, "afb:tendon:weights", TYPES.DoubleArray, [float(weight) for _, weight in tendon.joints])
    if tendon.drive:
        put(spec, {f"afb:tendon:drive:{key}": value for key, value in vars(tendon.drive).items()})
