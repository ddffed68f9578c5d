"""An item in a PyBullet client: its URDF, with the flags and the calls that URDF cannot carry."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pybullet
from scipy.optimize import linprog
from scipy.spatial import HalfspaceIntersection

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.urdf.write.contacts import is_mesh
from afb_dag.formats.urdf.write.writer import pieces, urdf_document
from afb_dag.geometry.canonical import distinct_points
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import frame, quaternion_from_rotation, rotation_from_quaternion
from afb_dag.geometry.meshes import area_vectors
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import Visual, unpacked
from afb_dag.model.joints import Joint
from afb_dag.model.scene import Body
from afb_dag.model.shapes import Convex, Hull
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.simulation.loading.bullet_joints import Link, set_joints, with_rotors
from afb_dag.simulation.loading.loaded import LoadedItem

MARGIN_M = 0.001
"""Bullet pads every hull that it reads by this much, and has no call that changes it."""
LOOP_ITERATIONS = 200
"""With Bullet's 50, a loop of light links does not pass its joints' friction on."""
_MOST_INSET = 0.9
"""Of the radius of the largest ball in a hull, so that a thin one keeps a volume."""
_SLIVER = 1e-9
_CORNER_DECIMALS = 3
"""Of a margin. Qhull splits a corner at which more than three faces meet."""
_ANCHOR = "world.anchor"
_FLAGS = (
    pybullet.URDF_USE_INERTIA_FROM_FILE
    | pybullet.URDF_USE_IMPLICIT_CYLINDER
    | pybullet.URDF_USE_SELF_COLLISION
    | pybullet.URDF_USE_SELF_COLLISION_INCLUDE_PARENT
)


class BulletClient:
    """PyBullet's functions, bound to one client id."""

    def __init__(self, client_id: int) -> None:
        self._id = client_id

    def __getattr__(self, name: str) -> Any:
        return partial(getattr(pybullet, name), physicsClientId=self._id)


def add_to_bullet(
    client: Any, item: ExportedItem, world_from_item: Floats, visuals: Sequence[Visual] = (), folder: Path = Path()
) -> LoadedItem:
    """The visuals' files are in `folder`. Bullet turns forces into impulses at once, so set the timestep first."""
    shapes = {body: tuple((_inset(shape), contact) for shape, contact in each) for body, each in item.shapes.items()}
    shown = item.names
    item = with_rotors(replace(item, shapes=shapes))
    names = {body.name: shown.get(body.name, body.name) for body in item.scene.bodies}
    position, turn = as_position_and_turn(world_from_item)
    loaded = LoadedItem()
    for piece in pieces(item):
        text, meshes = urdf_document(_anchored(piece), names | {_ANCHOR: _ANCHOR}, visuals, str(folder.resolve()))
        with unpacked({"item.urdf": text, **meshes}) as scratch:
            handle = client.loadURDF(str(scratch / "item.urdf"), position, turn, flags=_FLAGS)
        links = {client.getBodyInfo(handle)[0].decode(): -1}
        links |= {client.getJointInfo(handle, n)[12].decode(): n for n in range(client.getNumJoints(handle))}
        loaded.handles.append(handle)
        loaded.bodies.update({body.name: Link(handle, links[names[body.name]]) for body in piece.scene.bodies})
        client.changeDynamics(handle, -1, linearDamping=0.0, angularDamping=0.0)
        for number in links.values():
            # Otherwise a contact slows a body before it touches, and most of the rebound is lost.
            client.changeDynamics(handle, number, contactProcessingThreshold=0.0)
    loaded.joints.update({joint.name: loaded.bodies[joint.child] for joint in item.mechanism.joints})
    for first, second in filtered_pairs(item.scene, item.mechanism):
        handles, indices = zip(loaded.bodies[first], loaded.bodies[second], strict=True)
        client.setCollisionFilterPair(*handles, *indices, False)
    set_joints(client, item, loaded.joints)
    if item.mechanism.loops and client.getPhysicsEngineParameters()["numSolverIterations"] < LOOP_ITERATIONS:
        client.setPhysicsEngineParameter(numSolverIterations=LOOP_ITERATIONS)
    for loop in item.mechanism.loops:
        ends = [loaded.bodies[body] for body in loop.bodies]
        anchor = world_from_item @ [*loop.anchor_m, 1.0]
        anchors = [np.linalg.solve(world_from_inertial(client, end), anchor)[:3] for end in ends]
        client.createConstraint(*ends[0], *ends[1], pybullet.JOINT_POINT2POINT, (0, 0, 0), *anchors)
    return loaded


def _anchored(piece: ExportedItem) -> ExportedItem:
    """On a fixed base, Bullet takes what is welded to its first link for static, so that link must be static."""
    joints = piece.mechanism.joints
    if not joints or joints[0].parent or joints[0].kind == "fixed":
        return piece
    weld = Joint(_ANCHOR, "fixed", None, _ANCHOR, np.eye(4), np.eye(4), joints[0].axis)
    scene = replace(piece.scene, bodies=(Body(_ANCHOR, ()), *piece.scene.bodies))
    return replace(piece, scene=scene, mechanism=replace(piece.mechanism, joints=(weld, *joints)))


def world_from_inertial(client: Any, link: Link) -> Floats:
    """Bullet's frame for a link lies at its centre of mass, along its principal axes."""
    state = client.getBasePositionAndOrientation(link.handle) if link.number < 0 else client.getLinkState(*link, 0, 1)
    return as_frame(*state[:2])


def as_frame(position: Sequence[float], turn_xyzw: Sequence[float]) -> Floats:
    return frame(rotation_from_quaternion([turn_xyzw[3], *turn_xyzw[:3]]), position)


def as_position_and_turn(pose: Floats) -> tuple[list[float], list[float]]:
    return pose[:3, 3].tolist(), np.roll(quaternion_from_rotation(pose[:3, :3]), -1).tolist()


@lru_cache(maxsize=4096)
def _inset(shape: Convex) -> Convex:
    """A hull that, once Bullet has padded it, has its faces where this one's are, and its edges rounded.

    One that is thinner than two margins stands proud by what it lacks.
    """
    if not is_mesh(shape):
        return shape
    mesh = convex_mesh(shape)
    areas = area_vectors(mesh)
    sizes = np.linalg.norm(areas, axis=1)
    # A sliver's normal is mostly rounding.
    sound = sizes > _SLIVER * sizes.max()
    normals = areas[sound] / sizes[sound, None]
    middle = mesh.vertices.mean(axis=0)
    reaches = ((mesh.vertices - middle) @ normals.T).max(axis=0) / MARGIN_M
    *centre, radius = linprog([0, 0, 0, -1], np.c_[normals, np.ones(len(normals))], reaches, bounds=(None, None)).x
    planes = np.c_[normals, min(1.0, _MOST_INSET * radius) - reaches]
    corners = HalfspaceIntersection(planes, np.array(centre), qhull_options="QJ").intersections
    return Hull(middle + MARGIN_M * distinct_points(corners.round(_CORNER_DECIMALS)))
