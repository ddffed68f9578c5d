"""Plugs and sockets in millimetres, whose clearances have closed forms."""

import numpy as np
from manifold3d import CrossSection, Manifold

from afb_dag.geometry.manifolds import from_manifold
from afb_dag.model.arrays import Mesh
from afb_dag.model.mates import MatedSurface
from afb_dag.model.settings.mates import MateSettings
from afb_dag.physics.mating.sweep import sweep_mate

SIDES = 48


def rod(radius, bottom, top, top_radius=None):
    return Manifold.cylinder(top - bottom, radius, top_radius or radius, SIDES).translate((0, 0, bottom))


def peg(radius=3.0):
    return rod(radius, 3, 25)


def block(radius=3.1, floor=3):
    return Manifold.cube((20, 20, 12)).translate((-10, -10, 0)) - rod(radius, floor, 13)


def cup():
    """Its wall is 1 mm thick sideways, and widens by 1 in 5. So the next one rests 5 mm higher."""
    return rod(10, 0, 20, 14) - rod(9.2, 1, 21, 13.2)


def thread(radius, bottom, top, pitch=2.0):
    """An eccentric disc that turns as it rises."""
    disc = CrossSection.circle(radius, SIDES).translate((0.4, 0))
    turns = (top - bottom) / pitch
    solid = Manifold.extrude(disc, top - bottom, round(abs(turns) * SIDES) - 1, 360 * turns)
    return solid.rotate((0, 0, 360 * bottom / pitch)).translate((0, 0, bottom))


def surface(name, solid):
    mesh = from_manifold(solid)
    return MatedSurface(name, Mesh(mesh.vertices / 1e3, mesh.faces), {"body": np.eye(4)})


def swept(plug, socket, **keys):
    return sweep_mate(surface("plug", plug), surface("socket", socket), MateSettings(**{"with": "socket"}, **keys))


def obj(solid):
    mesh = from_manifold(solid)
    lines = [f"v {x} {y} {z}" for x, y, z in mesh.vertices] + [f"f {a} {b} {c}" for a, b, c in mesh.faces + 1]
    return "\n".join(lines) + "\n"
