"""Small mechanisms made of blocks. Their sizes are given in millimetres."""

from dataclasses import replace

import numpy as np
from manifold3d import Manifold

from afb_dag.model.arrays import Mesh
from afb_dag.model.joints import Loop
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.settings.joints import JointSettings, LatchSettings
from afb_dag.physics.articulation.assembly import with_base, with_joints, with_latches

HINGE = {
    "type": "revolute",
    "parent": "box",
    "child": "lid",
    "anchor_m": (0, 0.07, 0.08),
    "axis": "-x",
    "limits_deg": (0, 110),
}
SLIDE = {"type": "prismatic", "parent": "carcass", "child": "drawer", "axis": "x", "limits_m": (0, 0.25)}


def block(low, high):
    return Manifold.cube(np.subtract(high, low)).translate(low)


def mesh_of(solid):
    mesh = solid.to_mesh64()
    return Mesh(np.array(mesh.vert_properties) / 1000, np.array(mesh.tri_verts, dtype=np.int64))


def scene_of(**solids):
    meshes = {name: solid if isinstance(solid, Mesh) else mesh_of(solid) for name, solid in solids.items()}
    return Scene(tuple(Body(name, (Part(name, mesh),)) for name, mesh in meshes.items()))


def jointed(scene, base=None, latches=None, **joints):
    mechanism = with_joints(scene, {name: JointSettings(**keys) for name, keys in joints.items()})
    latch_settings = {name: LatchSettings(**keys) for name, keys in (latches or {}).items()}
    return with_latches(scene, with_base(scene, mechanism, base), latch_settings)


def box_solids():
    """The lid lies on the rim with no play, and `HINGE` runs along the edge that they share."""
    box = block((-100, -70, 0), (100, 70, 80)) - block((-92, -62, 8), (92, 62, 90))
    return {"box": box, "lid": block((-100, -70, 80), (100, 70, 88))}


def lidded_box(base=None, latches=None, **hinge):
    scene = scene_of(**box_solids())
    return scene, jointed(scene, base, latches, hinge=HINGE | hinge)


def drawer_solids(play=0.0):
    """The drawer fills the carcass's opening but for `play` on every side."""
    carcass = block((-310, -110, -10), (0, 110, 110)) - block((-300, -100, 0), (10, 100, 100))
    drawer = block((-290, play - 100, play), (0, 100 - play, 100 - play)) - block((-284, -94, 6), (-6, 94, 120))
    return {"carcass": carcass, "drawer": drawer}


def chest(play=0.0, base=None, **slide):
    scene = scene_of(**drawer_solids(play))
    return scene, jointed(scene, base, slide=SLIDE | slide)


def slider_crank(stroke=0.1):
    """A crank of 30 mm, a rod of 100 mm and a piston, each in a plane of its own."""
    scene = scene_of(
        frame=block((-40, -40, -20), (160, 40, -10)),
        crank=block((-5, -5, 0), (5, 35, 5)),
        rod=block((0, -5, 10), (100, 35, 15)),
        piston=block((85, -10, 20), (105, 10, 30)),
    )
    turning, pin = {"type": "continuous", "axis": "z"}, np.sqrt(0.1**2 - 0.03**2)
    mechanism = jointed(
        scene,
        shaft=turning | {"parent": "frame", "child": "crank", "anchor_m": (0, 0, 0)},
        big_end=turning | {"parent": "crank", "child": "rod", "anchor_m": (0, 0.03, 0)},
        bore=SLIDE | {"parent": "frame", "child": "piston", "limits_m": (-stroke, stroke)},
    )
    return scene, replace(mechanism, loops=(Loop("small_end", ("rod", "piston"), np.array([pin, 0.0, 0.02])),))


def codes(findings, severity=None):
    return [finding.code for finding in findings if severity in (None, finding.severity)]
