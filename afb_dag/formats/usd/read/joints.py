"""UsdPhysics joints as a tree. A joint that would close a loop becomes a `Loop`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from afb_dag.formats.multibody.bodies import fresh_name
from afb_dag.formats.multibody.findings import not_represented
from afb_dag.formats.multibody.joints import in_series, open_loop
from afb_dag.formats.usd.read.bodies import Owner, Owners, rigid, stated_rotation, targets
from afb_dag.formats.usd.read.couplings import LATCHED_JOINT, Coordinate, latch, mimic, tendon
from afb_dag.formats.usd.read.joint_values import coordinates, twist
from afb_dag.formats.usd.read.prims import Survey, authored
from afb_dag.geometry.frames import frame, transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Joint, Loop, Mechanism
from afb_dag.model.scene import Body
from afb_dag.physics.articulation.kinematics import joint_motion

_FLOAT32_NOISE = 2e-6
_LIMIT_SLACK = 0.01


@dataclass(frozen=True, eq=False)
class _Edge:
    """A joint prim's two bodies, None being the world, and its frame in the world as each of them has it."""

    name: str
    prim: Usd.Prim | None
    bodies: tuple[Owner | None, Owner | None]
    frames: tuple[Floats, Floats]


def read_joints(survey: Survey, owners: Owners, findings: list[Finding]) -> tuple[Mechanism, list[Body]]:
    """The mechanism, and the bare bodies inside its compound joints."""
    edges = list(_edges(survey, owners, findings))
    tree, closing = _spanning_tree(edges, owners.bodies)
    joints = dict[str, Joint]()
    frames = []
    offsets = dict[str, float]()
    taken = {owner.name for owner in owners.bodies}
    for edge, child in tree:
        chained, links = in_series(_tree_joints(edge, child, offsets, findings), child.pose, taken)
        joints |= {joint.name: joint for joint in chained}
        frames += links
    moving = {
        edge.prim.GetPath(): Coordinate(edge.prim, joints[edge.name], offsets[edge.name])
        for edge, _ in tree
        if edge.prim and edge.name in offsets
    }
    joints |= {each.joint.name: replace(each.joint, mimic=mimic(each, moving)) for each in moving.values()}
    loops = filter(None, (_loop(edge, findings) for edge in closing))
    tendons = filter(None, (tendon(placed.prim, moving) for placed in survey.by_path.values()))
    latches = filter(None, (latch(prim, moving) for prim in survey.joints))
    return Mechanism(tuple(joints.values()), tuple(loops), tuple(tendons), tuple(latches)), frames


def _edges(survey: Survey, owners: Owners, findings: list[Finding]) -> Iterator[_Edge]:
    prims = [prim for prim in survey.joints if not prim.HasRelationship(LATCHED_JOINT)]
    repeated = Counter(prim.GetName() for prim in prims)
    taken = set[str]()
    edges = []
    for prim in prims:
        name = f"{prim.GetParent().GetName()}_{prim.GetName()}" if repeated[prim.GetName()] > 1 else prim.GetName()
        name = fresh_name(name, taken)
        if not prim.IsA(UsdPhysics.Joint) or prim.IsA(UsdPhysics.DistanceJoint):
            findings.append(not_represented(f"a {prim.GetTypeName()}", name))
        elif not UsdPhysics.Joint(prim).GetJointEnabledAttr().Get():
            findings.append(not_represented("a disabled joint", name, "Enable it, or declare a latch."))
        elif edge := _edge(name, prim, survey, owners, findings):
            edges.append(edge)
    held = {edge.bodies[1] for edge in edges}
    for owner in owners.bodies:
        if owner.static or (owner not in held and authored(owner.placed.prim, "physics:kinematicEnabled")):
            yield _Edge(fresh_name(f"{owner.name}_fixed", taken), None, (None, owner), (owner.pose, owner.pose))
    yield from edges


def _edge(name: str, prim: Usd.Prim, survey: Survey, owners: Owners, findings: list[Finding]) -> _Edge | None:
    bodies = []
    frames = []
    for side in "01":
        path = next(iter(targets(prim, f"physics:body{side}")), None)
        if path and path not in survey.by_path:
            message = f"The joint {name} names the body {path}, which does not exist."
            findings.append(Finding("joint_body_missing", "error", message, f"Correct physics:body{side}.", place=name))
            return None
        base = survey.by_path[path].world_from_prim if path else np.eye(4)
        turn = stated_rotation(prim.GetAttribute(f"physics:localRot{side}").Get(), f"localRot{side}", name, findings)
        position = transform_points(base, prim.GetAttribute(f"physics:localPos{side}").Get())
        bodies.append(owners.of(path) if path else None)
        frames.append(frame(rigid(base)[:3, :3] @ turn, position))
    if bodies[0] is bodies[1]:
        message = f"Both ends of the joint {name} are on {bodies[0].name if bodies[0] else 'the world'}."
        remedy = "Point physics:body0 and physics:body1 at two different rigid bodies."
        findings.append(Finding("joint_same_body", "error", message, remedy, place=name))
        return None
    if prim.IsA(UsdPhysics.FixedJoint) and None in bodies:
        world = bodies.index(None)
        # A fixed base is usually authored with no frame on the world's side, and engines hold it where it stands.
        if not any(prim.GetAttribute(f"physics:localPos{world}").Get()):
            frames[world] = frames[1 - world]
    return _Edge(name, prim, (bodies[0], bodies[1]), (frames[0], frames[1]))


def _spanning_tree(edges: Sequence[_Edge], bodies: Sequence[Owner]) -> tuple[list[tuple[_Edge, Owner]], list[_Edge]]:
    """Each tree joint with its child, parents first, and the joints left over. body0 stays the parent if it can."""
    groups: dict[Owner | None, set[Owner | None]] = {body: {body} for body in (None, *bodies)}
    touching = defaultdict(list)
    closing = []
    children = set()
    ranked: list[tuple[bool, bool, int, _Edge]] = []
    for edge in edges:
        excluded = bool(edge.prim and authored(edge.prim, "physics:excludeFromArticulation"))
        ranked.append((excluded, edge.bodies[1] in children, len(ranked), edge))
        children |= set() if excluded else {edge.bodies[1]}
    for *_, edge in sorted(ranked):
        small, large = sorted((groups[body] for body in edge.bodies), key=len)
        if small is large:
            closing.append(edge)
            continue
        large |= small
        groups |= dict.fromkeys(small, large)
        for body in edge.bodies:
            touching[body].append(edge)
    tree = []
    reached = set()
    for root in (None, *sorted(bodies, key=lambda body: body in children)):
        stack: list[tuple[_Edge | None, Owner | None]] = [] if root in reached else [(None, root)]
        while stack:
            above, body = stack.pop()
            reached.add(body)
            tree += [(above, body)] if above and body else []
            stack += [(edge, edge.bodies[edge.bodies[0] is body]) for edge in touching[body][::-1] if edge is not above]
    return tree, closing


def _tree_joints(edge: _Edge, child: Owner, offsets: dict[str, float], findings: list[Finding]) -> list[Joint]:
    swapped = edge.bodies[0] is child
    parent = edge.bodies[swapped]
    on_parent = edge.frames[swapped]
    on_child = edge.frames[not swapped]
    weld = Joint(
        edge.name,
        "fixed",
        parent.name if parent else None,
        child.name,
        np.linalg.inv(parent.pose) @ on_parent if parent else on_parent,
        np.linalg.inv(child.pose) @ on_child,
        np.eye(3)[0],
        collide_with_parent=bool(parent and edge.prim and authored(edge.prim, "physics:collisionEnabled")),
    )
    joints = coordinates(edge.prim, weld, findings) if edge.prim else [weld]
    if swapped:
        # Seen from the other body, the same coordinate turns about the opposite axis.
        joints = [replace(joint, axis=0.0 - joint.axis) for joint in reversed(joints)]
    return _zeroed(joints, np.linalg.inv(on_parent) @ on_child, offsets)


def _zeroed(joints: Sequence[Joint], gap: Floats, offsets: dict[str, float]) -> list[Joint]:
    """Bodies may be authored part-way through their motion, and our coordinates count from that pose.

    Only the share of `gap` that the joint can move through is taken up. The rest is a defect, and stays.
    """
    turns = sum(joint.kind == "revolute" for joint in joints)
    shift = np.eye(4)
    for joint in joints:
        if joint.kind == "prismatic" or (joint.kind == "revolute" and turns == 1):
            value = _travel(joint, gap) if joint.kind == "prismatic" else twist(joint, gap[:3, :3])
            offsets[joint.name] = value if abs(value) > _FLOAT32_NOISE else 0.0
            shift = shift @ joint_motion(joint, offsets[joint.name])
    if turns == 3:
        shift[:3, :3] = gap[:3, :3]
    return [
        replace(
            joint,
            parent_from_joint=joint.parent_from_joint @ shift,
            axis=shift[:3, :3].T @ joint.axis if joint.kind == "prismatic" else joint.axis,
            limits=joint.limits and (joint.limits[0] - offset, joint.limits[1] - offset),
            drive=replace(joint.drive, target=joint.drive.target - offset) if joint.drive else None,
        )
        for joint in joints
        for offset in [offsets.get(joint.name, 0.0)]
    ]


def _travel(joint: Joint, gap: Floats) -> float:
    """The slide along the joint's axis. Beyond the limits it is no pose of the joint, but a misplaced anchor."""
    value = float(gap[:3, 3] @ joint.axis)
    low, high = sorted(joint.limits or (-math.inf, math.inf))
    slack = _LIMIT_SLACK * min(high - low, abs(value))
    return value if low - slack <= value <= high + slack else 0.0


def _loop(edge: _Edge, findings: list[Finding]) -> Loop | None:
    first, second = edge.bodies
    is_ball = edge.prim is not None and edge.prim.IsA(UsdPhysics.SphericalJoint)
    if not (first and second and edge.prim and (is_ball or edge.prim.IsA(UsdPhysics.RevoluteJoint))):
        findings.append(not_represented("a joint that closes a loop and is no hinge or ball between bodies", edge.name))
        return None
    if not is_ball:
        what = "the axis, limits and drive of a hinge that closes a loop, which is held as a ball joint"
        findings.append(not_represented(what, edge.name, "A planar linkage still moves as it should."))
    metres = UsdGeom.GetStageMetersPerUnit(edge.prim.GetStage())
    findings += open_loop(edge.name, metres * float(np.linalg.norm(edge.frames[0][:3, 3] - edge.frames[1][:3, 3])))
    return Loop(edge.name, (first.name, second.name), edge.frames[0][:3, 3].copy())
