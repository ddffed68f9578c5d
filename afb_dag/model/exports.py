"""What the USD, MJCF and URDF writers share, and the saved MuJoCo model as the simulated tests receive it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.mass import BodyMass, Inertial
from afb_dag.model.shapes import Convex, Hull

MANIFEST = "evidence/physics-articulation.json"
OUR_FAULT = "If the item has no other error, this is a fault in afb: please report it."
TOKEN_INERTIAL = Inertial(1e-6, np.zeros(3), 1e-9 * np.eye(3))
"""What a massless body gets. MuJoCo refuses to move one, and USD reads a mass of zero as "work it out"."""


@dataclass(frozen=True)
class MjcfModel:
    """The published XML. Its hulls are inline, so only its visual geoms need files.

    The mappings lead from the names in the records to those in the XML. Where a body has several joints there, the
    bare frames between them in the records have that body's name.
    """

    xml: str
    body_names: Mapping[str, str]
    joint_names: Mapping[str, str] = field(default_factory=dict)
    actuator_names: Mapping[str, str] = field(default_factory=dict)
    """By the name of the driven joint or tendon, unless the source's own actuators or spring are its drive."""
    latch_names: Mapping[str, str] = field(default_factory=dict)
    """The equality constraint of each latch."""
    tendon_names: Mapping[str, str] = field(default_factory=dict)
    joint_zeros: Mapping[str, float] = field(default_factory=dict)
    """A joint's coordinate in the XML where that of the records is zero, for those in which the two differ."""
    source_solver: tuple[str, ...] = ()
    """The joints and latches whose stops, friction or hold are as soft as the source has them."""


@dataclass(frozen=True)
class OwnedLayer:
    """An owner's saved USD layer, and its share of `proposals.usda`, which is empty where all is approved."""

    files: Mapping[str, bytes]
    proposed: str


@dataclass(frozen=True)
class Finish:
    """As much of a surface as MJCF and URDF can show. `rgba` is sRGB, and `texture` is a path inside `mjcf/`."""

    name: str
    rgba: tuple[float, ...]
    roughness: float
    metallic: float
    texture: str | None = None


@dataclass(frozen=True, eq=False)
class Visual:
    """Triangles of one body that share a finish. Paths are inside `mjcf/`; only MuJoCo need read `file`.

    A copy of a part shows the files of its original, at `body_from_mesh`.
    """

    body: str
    file: str
    portable_file: str
    finish: Finish
    body_from_mesh: Floats | None = None


def mjcf_path(item: str, configuration: str | None = None) -> str:
    """Where a model is in its package."""
    return f"mjcf/{item}.xml" if configuration is None else f"mjcf/{item}.{configuration}.xml"


def include_path(item: str, configuration: str | None = None) -> str:
    """Where the file is by which a scene includes that model."""
    return mjcf_path(item, configuration).replace("mjcf/", "mjcf/include/", 1)


def exported_inertial(masses: Mapping[str, BodyMass], body: str) -> Inertial:
    return masses[body].inertial if body in masses else TOKEN_INERTIAL


def shape_kind(shape: Convex) -> str:
    return "hull" if isinstance(shape, Hull) else shape.kind


def shape_name(index: int, shape: Convex) -> str:
    """A collision shape's name within its body."""
    return f"{shape_kind(shape)}_{index}"


@contextmanager
def unpacked(files: Mapping[str, bytes]) -> Iterator[Path]:
    """A temporary folder that holds `files` under their relative paths."""
    with TemporaryDirectory(prefix="afb-", ignore_cleanup_errors=True) as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        yield Path(folder)
