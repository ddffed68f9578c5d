"""The volumes that matter fills: a solid's shell, its components, and the contents of its cavity.

Solids come in the body's frame and results go back in it, at a density of 1 kg/m³. Walls, boxes and levels are
measured in the authored frame, so they are scaled with the item. Each public function is pure, for the memo.
"""

from collections.abc import Sequence

import numpy as np
from manifold3d import Manifold

from afb_dag.geometry.manifolds import from_manifold, to_manifold
from afb_dag.geometry.meshes import extent, transform_mesh
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.mass import Inertial
from afb_dag.model.solids import Solid
from afb_dag.physics.mass.inertia import combine, transform_inertial, with_mass
from afb_dag.physics.mass.integrate import enclosed

SLIVER = 1e-6
"""A volume below this share of the solid's is what a Boolean left between coincident faces."""
_PUDDLE = 1e-3
"""A pool below this share of the solid's volume is a dent in a scan, not a cavity."""
MARGIN = 0.1
"""Room around a container, as a share of its longest side, so that the space outside it is in one piece."""


def shell(solid: Solid, body_from_authored: Floats, wall_m: float) -> Inertial:
    boundary = _as_authored(solid, body_from_authored)
    return _placed(body_from_authored, _wall(boundary, wall_m))


def partition(
    solid: Solid, body_from_authored: Floats, cutters: Sequence[Mesh | Floats], wall_m: float | None
) -> tuple[Inertial | None, ...]:
    """The solid's share in each cutter, and last the rest (as a shell, given a wall); None for an empty one.

    A cutter is a part's surface in the body's frame, or an authored box as (2, 3) corners. Where two overlap, the
    earlier takes the overlap.
    """
    rest = to_manifold(solid.mesh)
    least = SLIVER * rest.volume()
    shares = []
    for cutter in cutters:
        share, rest = rest.split(_part(cutter) if isinstance(cutter, Mesh) else _box(cutter, body_from_authored))
        shares.append(enclosed(from_manifold(share)) if share.volume() > least else None)
    if rest.volume() <= least:
        return (*shares, None)
    if wall_m is None:
        return (*shares, enclosed(from_manifold(rest)))
    return (*shares, shell(Solid(from_manifold(rest)), body_from_authored, wall_m))


def contents(solid: Solid, body_from_authored: Floats, level_m: float, wall_m: float | None) -> Inertial | None:
    """What is held below a level: in the cavities that do not drain, or inside the shell if that holds more."""
    boundary = _as_authored(solid, body_from_authored)
    margin = MARGIN * extent(boundary.vertices).max()
    low = boundary.vertices.min(axis=0) - margin
    high = boundary.vertices.max(axis=0) + margin
    if level_m <= low[2] + margin:
        return None
    below = _box(np.array([low, [high[0], high[1], level_m]]), np.eye(4))
    material = to_manifold(boundary)
    # A space that drains is joined to the surrounding air, which alone reaches below the solid.
    spaces = (below - material).decompose()
    pools = [space for space in spaces if space.bounding_box()[2] > low[2] + margin / 2 and space.volume() > 0]
    if wall_m is not None:
        inside = to_manifold(_hollow(boundary, wall_m)).trim_by_plane((0, 0, -1), -level_m)
        pools = [inside] if inside.volume() > sum(pool.volume() for pool in pools) else pools
    held = [enclosed(from_manifold(pool)) for pool in pools if pool.volume() > _PUDDLE * material.volume()]
    return _placed(body_from_authored, combine(held)) if held else None


def _wall(boundary: Mesh, wall_m: float) -> Inertial:
    whole = enclosed(boundary)
    hollow = enclosed(_hollow(boundary, wall_m))
    if hollow.mass_kg <= SLIVER * whole.mass_kg:
        return whole
    return combine([whole, with_mass(hollow, -hollow.mass_kg)])


def _hollow(boundary: Mesh, wall_m: float) -> Mesh:
    # Imported here, as is the repair below, so that a rebuild whose volumes are in the memo loads neither.
    from afb_dag.physics.mass.shell import inner_surface

    return inner_surface(boundary, wall_m)


def _part(surface: Mesh) -> Manifold:
    from afb_dag.geometry.repair.solidify import repair

    solid = repair(surface).solid
    return to_manifold(solid.mesh) if solid else Manifold()


def _as_authored(solid: Solid, body_from_authored: Floats) -> Mesh:
    return transform_mesh(np.asarray(np.linalg.inv(body_from_authored), dtype=np.float64), solid.mesh)


def _placed(body_from_authored: Floats, volume: Inertial) -> Inertial:
    ratio = abs(np.linalg.det(body_from_authored[:3, :3]))
    return with_mass(transform_inertial(body_from_authored, volume), float(volume.mass_kg * ratio))


def _box(corners: Floats, body_from_authored: Floats) -> Manifold:
    return Manifold.cube(corners[1] - corners[0]).translate(corners[0]).transform(body_from_authored[:3])
