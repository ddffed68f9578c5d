"""Small items made of convex pieces, whose records a test can bend to plant a fault."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import concatenate
from afb_dag.model.claims import Claim
from afb_dag.model.colliders import Collider
from afb_dag.model.files import Files
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.mass import BodyMass, MassRecord
from afb_dag.model.materials import Contact, MaterialRecord
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.results import uncached
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.settings.grasps import Gripper
from afb_dag.model.settings.item import ItemManifest
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits, TaskSettings
from afb_dag.model.shapes import Primitive
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.mass.inertia import combine, with_mass
from afb_dag.physics.mass.integrate import enclosed
from afb_dag.simulation.specimen import Specimen, assemblies, write_model
from afb_dag.stages.grasps import grasps
from afb_dag.stages.scenarios import scenarios
from afb_dag.stages.task_regions import task_regions

CLAIM = Claim("mass", "body", "", "", {}, "")


def box(sides, at=(0, 0, 0), rotation=None):
    return Primitive("box", tuple(side / 2 for side in sides), frame(rotation, at))


def ball(radius):
    return Primitive("sphere", (radius,), frame())


def rod(radius, length):
    return Primitive("cylinder", (radius, length / 2), frame())


def tray(side=0.1, height=0.06, wall=0.005):
    """A floor and four walls, open at the top, standing on z = 0."""
    walls = [box((wall, side, height), (x * (side - wall) / 2, 0, height / 2)) for x in (-1, 1)]
    walls += [box((side - 2 * wall, wall, height), (0, y * (side - wall) / 2, height / 2)) for y in (-1, 1)]
    return [box((side - 2 * wall, side - 2 * wall, wall), (0, 0, wall / 2)), *walls]


def jug():
    """A block with a handle toward +X, whose opening is 20 mm wide and 40 mm high, around (0.06, 0, 0.05)."""
    arms = [box((0.02, 0.01, 0.01), (0.06, 0, z)) for z in (0.025, 0.075)]
    return [box((0.1, 0.1, 0.1), (0, 0, 0.05)), *arms, box((0.01, 0.01, 0.06), (0.075, 0, 0.05))]


def records(bodies, *, colliders=None, joints=(), latches=(), mass_kg=0.2, friction=0.5):
    """`bodies` and `colliders` are lists of shapes, or dicts of them by body. Each body weighs `mass_kg`."""
    bodies = bodies if isinstance(bodies, dict) else {"body": bodies}
    colliders = bodies | (colliders if isinstance(colliders, dict) else {"body": colliders} if colliders else {})
    pieces = {name: [convex_mesh(shape) for shape in shapes] for name, shapes in bodies.items()}
    meshes = {name: concatenate(parts) for name, parts in pieces.items()}
    masses = {name: with_mass(combine([enclosed(p) for p in parts]), mass_kg) for name, parts in pieces.items()}
    tolerances = {name: 0.02 * np.ptp(mesh.vertices, axis=0).max() for name, mesh in meshes.items()}
    return ItemPhysics(
        Scene(tuple(Body(name, (Part(name, mesh),)) for name, mesh in meshes.items())),
        {name: RepairedMesh(mesh, "checksum", None) for name, mesh in meshes.items()},
        Mechanism(tuple(joints), latches=tuple(latches)),
        {name: Collider(tuple(colliders[name]), "auto", tolerances[name]) for name in bodies},
        MassRecord({name: BodyMass(inertial, CLAIM) for name, inertial in masses.items()}),
        MaterialRecord({name: Contact(friction, friction, 0.3, CLAIM) for name in bodies}),
    )


def joint(name, kind, parent, child, axis=(0, 0, 1), at=(0, 0, 0), **more):
    return Joint(name, kind, parent, child, frame(position=at), frame(position=at), np.array(axis, float), **more)


def cupboard(kind="prismatic", latches=(), **more):
    """A fixed case with a front toward +X, on which a vertical bar stands 35 mm proud."""
    handle = [
        box((0.012, 0.012, 0.1), (0.051, 0.08, 0.2)),
        *(box((0.035, 0.01, 0.01), (0.0275, 0.08, z)) for z in (0.16, 0.24)),
    ]
    bodies = {
        "case": [box((0.3, 0.3, 0.4), (-0.165, 0, 0.2))],
        "front": [box((0.02, 0.28, 0.38), (0, 0, 0.2)), *handle],
    }
    motion = (
        {"axis": (1, 0, 0), "limits": (0, 0.2)} if kind == "prismatic" else {"at": (0, -0.14, 0), "limits": (-1.5, 0)}
    )
    joints = [joint("mount", "fixed", None, "case"), joint("opening", kind, "case", "front", **motion, **more)]
    return records(bodies, joints=joints, latches=latches, mass_kg=1.0)


def specimen(item, saved=None, **runtime):
    """The model is written from `saved`, which differs from `item` where a fault is planted in the export."""
    context = Runtime(**runtime)
    largest = assemblies(item.scene, item.mechanism, item.meshes)[0]
    return Specimen(saved_model(saved or item, context), "default", context, largest, item, ScenarioLimits())


def saved_model(item, runtime=None):
    return write_model(item, SimulationSettings(runtimes={"default": runtime or Runtime()}))


def with_inertial(item, **changes):
    own = item.masses.bodies["body"]
    return replace(item, masses=MassRecord({"body": replace(own, inertial=replace(own.inertial, **changes))}))


class Stages:
    """The three stages, run on given records with the keys of an item.yaml."""

    def __init__(self, item, grippers=None, runtimes=None, linked=None, folder=".", **keys):
        self.item, self.keys, self.linked, self.files = item, ItemManifest(**keys), linked or {}, Files(folder)
        runtimes = {name: Runtime(**values) for name, values in (runtimes or {}).items()}
        grippers = {name: Gripper(**values) for name, values in (grippers or {}).items()}
        self.simulation = SimulationSettings(self.keys.runtime, runtimes, self.keys.tuning)
        self.tasks = {"task_settings": TaskSettings(self.keys.tasks, self.keys.gripper, grippers)}
        self.shared = {**self.tasks, "simulation": self.simulation, "scenario_limits": self.keys.acceptance.scenarios}
        self.wanted = {"profile": self.keys.profile, "grasps": self.keys.grasps}

    def regions(self):
        inputs = (self.item.scene, self.item.meshes, self.item.mechanism)
        return task_regions(*inputs, self.linked, uncached, **self.wanted, **self.tasks).record

    @cached_property
    def grasps(self):
        return grasps(self.item, self.linked, uncached, **self.wanted, **self.shared)

    def scenarios(self, saved=None):
        model = write_model(saved or self.item, self.simulation)
        declared = () if isinstance(self.keys.grasps, str) else self.keys.grasps
        keys = {"observations": self.keys.observations, "declared_grasps": declared}
        return scenarios(self.item, self.grasps.record, model, self.files, self.linked, uncached, **keys, **self.shared)


def codes(result):
    return [(finding.code, finding.severity) for finding in result.findings]
