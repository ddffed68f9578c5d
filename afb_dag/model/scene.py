"""An item as its source describes it, in metres with Z up."""

from dataclasses import dataclass, field

import numpy as np

from afb_dag.model.arrays import Floats, Floats32, Ints, Mesh
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Mechanism
from afb_dag.model.look import Surface
from afb_dag.model.mass import Inertial
from afb_dag.model.shapes import Convex, Primitive


@dataclass(frozen=True, eq=False)
class Part:
    """A named piece of visual surface in its body's frame. It has the source's vertices, less the unused ones.

    Attributes are per face corner, so a UV seam splits no vertex: `uvs` is (m, 3, 2) with v upwards, `normals`
    (m, 3, 3) and `colours` (m, 3, 4), linear, from 0 to 1. `face_surfaces` indexes `Scene.surfaces`; -1 is none.
    `primitive` is set where the mesh only tessellates it.
    """

    name: str
    mesh: Mesh
    uvs: Floats32 | None = None
    normals: Floats32 | None = None
    colours: Floats32 | None = None
    face_surfaces: Ints | None = None
    primitive: Primitive | None = None


@dataclass(frozen=True, eq=False)
class Body:
    """A rigid body. `item_from_body` is rigid, and holds in the reference pose, where every joint is at zero.

    One without parts is a bare frame, such as a tool centre point. `colliders`, `inertial` and the
    surface's `friction` are the source's own. A `scale` stretches the inertial but keeps its mass.
    `default_density` says that the inertial is only what the source's engine assumes, and `stated_free` that the source
    gives the body a free joint.
    """

    name: str
    parts: tuple[Part, ...]
    item_from_body: Floats = field(default_factory=lambda: np.eye(4))
    colliders: tuple[Convex, ...] = ()
    inertial: Inertial | None = None
    friction: float | None = None
    default_density: bool = False
    stated_free: bool = False


@dataclass(frozen=True)
class Conversion:
    """How the stored coordinates became ours. Each `*_from` is `item`, `file`, `default` or `format`."""

    stored_unit: str
    metres_per_unit: float
    unit_from: str
    stored_up_axis: str
    up_axis_from: str
    scale: tuple[float, float, float] = (1.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Scene:
    """Bodies with unique names, parents first; part names are unique across them.

    Users give points in item.yaml in the authored frame: metres and Z up, before `scale` and `origin`.
    `item_from_authored` carries them along, and may scale. `findings` are the reader's.
    `source_model` is an MJCF mechanism as MuJoCo compiled it, unless it has been moved or scaled since.
    """

    bodies: tuple[Body, ...]
    surfaces: tuple[Surface, ...] = ()
    mechanism: Mechanism = field(default_factory=Mechanism)
    conversion: Conversion | None = None
    item_from_authored: Floats = field(default_factory=lambda: np.eye(4))
    findings: tuple[Finding, ...] = ()
    source_model: bytes = b""


@dataclass(frozen=True, eq=False)
class Reading:
    """A reader's output: a scene still in the file's own coordinates, and what the file declares about them.

    Where the file is silent and its format has a fallback, that is given, and `unstated` holds `unit` or `up_axis`.
    """

    scene: Scene
    metres_per_unit: float | None = None
    up_axis: str | None = None
    unstated: tuple[str, ...] = ()
