"""What the URDF, MJCF and USD readers share in making bodies: shapes as parts, looks, and the finished scene."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from afb_dag.formats.meshes.parts import compact
from afb_dag.formats.multibody.findings import merged
from afb_dag.formats.multibody.names import with_identifiers
from afb_dag.geometry.canonical import distinct_points
from afb_dag.geometry.convex import SEGMENTS, convex_mesh, convex_points, hull_mesh
from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.errors import InputError
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Mechanism
from afb_dag.model.look import Colour, Surface
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.shapes import Convex, Hull, Primitive, PrimitiveKind

GROUND = re.compile(r"(default)?(ground|floor)_?(plane)?", re.IGNORECASE)
"""The whole name of static geometry that is a scene's floor."""
WATER_KG_M3 = 1000.0
"""The density that USD and SDFormat assume."""
FLAT = 1e-6
"""Points that are thinner than this share of their length lie in a plane, to the precision of float32."""


class Palette:
    """The surfaces of a scene, each kept once."""

    def __init__(self) -> None:
        self.surfaces: list[Surface] = []
        self._similar: dict[tuple[str, Colour], list[int]] = {}

    def index(self, surface: Surface) -> int:
        namesakes = self._similar.setdefault((surface.name, surface.base_colour), [])
        for index in namesakes:
            if self.surfaces[index] == surface:
                return index
        namesakes.append(len(self.surfaces))
        self.surfaces.append(surface)
        return namesakes[-1]

    def paint(self, part: Part, own: Sequence[Surface | None] = (), fallback: Surface | None = None) -> Part:
        """Turn a part's indices into `own` into indices here, and give `fallback` to the faces that have none."""
        local = np.full(len(part.mesh.faces), -1) if part.face_surfaces is None else part.face_surfaces
        choices = [*own, fallback]
        table = np.full(len(choices), -1, dtype=np.int64)
        for index in [-1] if part.face_surfaces is None else np.unique(local):
            if surface := choices[index]:
                table[index] = self.index(surface)
        return replace(part, face_surfaces=table[local] if table.max() >= 0 else None)


def primitive_part(name: str, kind: PrimitiveKind, size: Iterable[float], body_from_shape: Floats) -> Part:
    """A tessellated primitive. `size` follows `Primitive.size_m`."""
    sizes = tuple(map(float, size))
    if kind == "capsule" and sizes[1] == 0:
        kind = "sphere"
        sizes = sizes[:1]
    if not all(0 < side < np.inf for side in sizes):
        raise InputError("invalid_shape", f"The {kind} {name} has a size that is not positive.", "Correct its size.")
    primitive = Primitive(kind, sizes, body_from_shape)
    return Part(name, primitive_mesh(primitive), primitive=primitive)


def primitive_mesh(shape: Primitive, segments: int = SEGMENTS) -> Mesh:
    """A unit shape, stretched: equal kinds get equal triangles, and a very thin one does not lose them."""
    radius = shape.size_m[0]
    length = shape.size_m[-1]
    stretch = {"box": shape.size_m, "cylinder": (radius, radius, length)}.get(shape.kind, (radius,) * 3)
    unit = _unit_shape(shape.kind, length / radius if shape.kind == "capsule" else 1.0, segments)
    return transform_mesh(shape.body_from_shape @ frame(np.diag(stretch)), unit)


@lru_cache(maxsize=64)
def _unit_shape(kind: PrimitiveKind, half_length: float, segments: int) -> Mesh:
    size = {"box": (1.0, 1.0, 1.0), "sphere": (1.0,)}.get(kind, (1.0, half_length))
    return convex_mesh(Primitive(kind, size, np.eye(4)), segments)


def ellipsoid_part(name: str, radii: Floats, body_from_shape: Floats) -> Part:
    ball = primitive_part(name, "sphere", [radii.min()], np.eye(4))
    return Part(name, transform_mesh(body_from_shape @ frame(np.diag(radii / radii.min())), ball.mesh))


def tapered_part(
    name: str, kind: PrimitiveKind, radii: tuple[float, float], half_length: float, body_from_shape: Floats
) -> Part:
    """A cylinder or a capsule with one radius at its bottom and another at its top, as a cone has."""
    ends = zip(radii, (-half_length, half_length), strict=True)
    points = [convex_points(Primitive(kind, (radius, 0.0), frame(position=[0, 0, z]))) for radius, z in ends]
    return Part(name, transform_mesh(body_from_shape, hull_mesh(np.vstack(points))))


def collider_of(part: Part) -> Convex:
    """What an engine that collides convex shapes makes of a part."""
    return part.primitive or Hull(distinct_points(compact(part.mesh.vertices, part.mesh.faces).vertices))


def is_flat(points: Floats) -> bool:
    """Whether the points' hull has no volume to speak of."""
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return len(points) < 4 or bool(spreads[2] <= FLAT * spreads[0])


def make_body(
    name: str,
    item_from_body: Floats,
    visuals: Sequence[Part],
    colliders: Sequence[Part],
    inertial: Inertial | None = None,
) -> Body:
    """Where a body has only collision geometry, that is its visual surface too."""
    shapes = tuple(map(collider_of, colliders))
    return Body(name, tuple(visuals or colliders), item_from_body, shapes, inertial)


def mass_only(mass_kg: float) -> Inertial:
    """The inertial of a source that states a mass and leaves its distribution to the geometry."""
    return Inertial(mass_kg, np.zeros(3), np.zeros((3, 3)))


def make_scene(bodies: Sequence[Body], mechanism: Mechanism, palette: Palette, findings: Iterable[Finding]) -> Scene:
    """Put the bodies in the joints' order, which has parents first, and make every name an identifier."""
    rank = {joint.child: index for index, joint in enumerate(mechanism.joints)}
    ordered = sorted(bodies, key=lambda body: rank.get(body.name, -1))
    return with_identifiers(Scene(tuple(ordered), tuple(palette.surfaces), mechanism, findings=merged(findings)))


def fresh_name(wanted: str, taken: set[str]) -> str:
    """`wanted`, numbered if need be, for something that the source leaves unnamed. It is added to `taken`."""
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    taken.add(name)
    return name
