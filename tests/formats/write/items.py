"""Small items as records, with every feature that the writers handle."""

from dataclasses import dataclass, field, replace

import numpy as np

from afb_dag.geometry.convex import convex_mesh, convex_points
from afb_dag.geometry.frames import frame, rotation_about, unit
from afb_dag.model.claims import Claim, Review
from afb_dag.model.colliders import Collider
from afb_dag.model.grasps import Grasp
from afb_dag.model.joints import Drive, Joint, Latch, Loop, Mechanism, Mimic, Tendon
from afb_dag.model.mass import BodyMass, Inertial, MassRecord
from afb_dag.model.materials import Contact, MaterialRecord
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.shapes import Hull, Primitive


@dataclass(frozen=True)
class Item:
    name: str
    scene: Scene
    mechanism: Mechanism
    colliders: dict
    mass: MassRecord
    materials: MaterialRecord
    grasps: tuple = ()
    approved: tuple = ()
    """Claim ids or kinds."""
    files: dict = field(default_factory=dict)
    profile: str = "simulation_closed_surface"

    @property
    def review(self):
        masses = [self.mass.bodies, *self.mass.configurations.values()]
        holders = [*(m for group in masses for m in group.values()), *self.grasps]
        holders += [*self.materials.bodies.values(), *self.materials.parts.values()]
        claims = (*(holder.claim for holder in holders if holder.claim), *self.mechanism.claims)
        return Review(claims, tuple(c.id for c in claims if c.id in self.approved or c.kind in self.approved))


EVERYTHING = ("mass", "contact", "joint", "grasp")


def claim(kind, subject):
    return Claim(kind, subject, f"The {kind} of {subject}.", "example", {}, "0" * 64)


def box(half=(0.05, 0.03, 0.02), at=(0, 0, 0)):
    return Primitive("box", tuple(half), frame(position=at))


def box_body(name, half=(0.05, 0.03, 0.02), at=(0, 0, 0), pose=None):
    return Body(name, (Part(f"{name}_skin", convex_mesh(box(half, at))),), np.eye(4) if pose is None else pose)


def box_mass(body, mass_kg=0.5, subject=None):
    points = np.vstack([part.mesh.vertices for part in body.parts])
    squares = np.ptp(points, axis=0) ** 2
    turn = rotation_about([1, 2, 3], 0.1)
    tensor = turn @ np.diag(mass_kg / 12 * (squares.sum() - squares)) @ turn.T
    return BodyMass(Inertial(mass_kg, (points.min(0) + points.max(0)) / 2, tensor), claim("mass", subject or body.name))


def item_of(name, bodies, mechanism=None, surfaces=()):
    solid = [body for body in bodies if body.parts]
    mechanism = mechanism or Mechanism()
    return Item(
        name,
        Scene(tuple(bodies), tuple(surfaces)),
        replace(mechanism, claims=tuple(claim("joint", joint.name) for joint in mechanism.joints)),
        {b.name: Collider(tuple(Hull(part.mesh.vertices) for part in b.parts), "auto", 0.001) for b in solid},
        MassRecord({body.name: box_mass(body) for body in solid}),
        MaterialRecord({body.name: Contact(0.4, 0.3, 0.2, claim("contact", body.name)) for body in solid}),
    )


def joint_between(name, kind, parent, child, anchor=(0, 0, 0), axis=(0, 0, 1), turn=None, **more):
    """`parent` (None for the world) and `child` are bodies; the anchor is in the item's frame."""
    at = frame(turn, anchor)
    from_parent = at if parent is None else np.linalg.inv(parent.item_from_body) @ at
    from_child = np.linalg.inv(child.item_from_body) @ at
    return Joint(name, kind, parent and parent.name, child.name, from_parent, from_child, unit(axis), **more)


def block(name="block", at=(0, 0, 0)):
    return item_of(name, [box_body("body", at=at)])


def jar():
    """Every kind of shape, two configurations, and a grasp that passed beside one that did not."""
    item = block("jar")
    body, turn = item.scene.bodies[0], rotation_about([1, 1, 0], 0.4)
    shapes = (
        Hull(convex_points(box((0.05, 0.03, 0.01)))),
        Primitive("box", (0.01, 0.02, 0.005), frame(turn, (0.01, 0, 0))),
        Primitive("sphere", (0.01,), frame(None, (0.03, 0, 0))),
        Primitive("cylinder", (0.01, 0.005), frame(turn, (-0.03, 0, 0))),
        Primitive("capsule", (0.005, 0.01), frame(turn.T, (0, 0.01, 0))),
        Hull(convex_points(Primitive("cylinder", (0.01, 0.01), np.eye(4)), segments=12)),
    )
    configurations = {
        "weighted": {"body": box_mass(body, 0.8, "body@weighted")},
        "half_full": {"body": replace(box_mass(body, 0.7, "body@half_full"), rigid=False)},
    }
    grasps = (
        Grasp("side", "body", frame(turn, (0.01, 0, 0)), 0.06, "default", 0.9, True, claim("grasp", "side")),
        Grasp("dropped", "body", np.eye(4), 0.06, "default", 0.1, False),
    )
    colliders = {"body": Collider(shapes, "auto", 0.001)}
    return replace(item, colliders=colliders, mass=replace(item.mass, configurations=configurations), grasps=grasps)


def machine(name="machine", fixed=False):
    """Skew axes, turned frames, bare frames (one between two moving joints), and every kind of constraint."""
    turn = rotation_about([0.3, -1, 0.5], 1.1)
    base = box_body("base", pose=frame(rotation_about([0, 0, 1], 0.3), (0, 0, 0.02)))
    lid = box_body("lid", pose=frame(turn, (0, 0, 0.2)))
    knob = box_body("knob", (0.01, 0.01, 0.01), pose=frame(turn.T, (0, 0, 0.3)))
    gimbal = Body("gimbal", (), frame(None, (0.2, 0, 0)))
    drawer = box_body("drawer", pose=frame(None, (0.3, 0, 0)))
    wheel = box_body("wheel", pose=frame(turn, (-0.3, 0, 0)))
    tip = Body("tip", (), frame(turn, (0.4, 0, 0)))
    hinge = {"limits": (-0.2, 1.5), "friction": 0.02, "damping": 0.01, "armature": 1e-4, "max_velocity": 3.0}
    slide = {"limits": (0.0, 0.1), "drive": Drive(100.0, 20.0, mode="acceleration"), "max_effort": 50.0}
    joints = [
        joint_between(
            "hinge",
            "revolute",
            base,
            lid,
            (0, 0.03, 0.1),
            (1, 2, 0),
            turn,
            drive=Drive(2.0, 0.3, 0.5, 0.1, 9.0),
            **hinge,
        ),
        joint_between("glue", "fixed", lid, knob, (0, 0, 0.3)),
        joint_between("swivel", "revolute", base, gimbal, (0.2, 0, 0), (0, -1, 0), limits=(-1.0, 1.0)),
        joint_between("slide", "prismatic", gimbal, drawer, (0.3, 0, 0), (1, 0, 0), **slide),
        joint_between(
            "spin", "revolute", base, wheel, (-0.3, 0, 0), mimic=Mimic("hinge", -2.0, 0.0), collide_with_parent=True
        ),
        joint_between("tool", "fixed", drawer, tip, (0.4, 0, 0)),
    ]
    if fixed:
        joints.insert(0, joint_between("mount", "fixed", None, base))
    mechanism = Mechanism(
        tuple(joints),
        loops=(Loop("tie", ("drawer", "base"), np.array([0.2, 0.0, 0.0])),),
        tendons=(Tendon("cable", (("swivel", 0.5), ("hinge", 0.5)), Drive(0.1, 0.01)),),
        latches=(Latch("catch", "hinge", 0.3, False), Latch("stop", "slide", 0.05, False)),
        filtered_pairs=(("wheel", "drawer"),),
    )
    return item_of(name, [base, lid, knob, gimbal, drawer, wheel, tip], mechanism)
