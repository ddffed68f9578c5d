"""Shares a body's mass out among pieces that stay welded together, so that the whole moves as it did."""

from collections.abc import Sequence
from dataclasses import replace

from afb_dag.formats.multibody.bodies import mass_only
from afb_dag.geometry.convex import convex_mesh
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Body
from afb_dag.physics.mass.checks import admissibility
from afb_dag.physics.mass.inertia import combine, with_mass
from afb_dag.physics.mass.integrate import enclosed

_DENSITY_SHARES = (1.0, 0.1, 0.01, 0.001)
"""A stated tensor may leave no room for outlying pieces at the mean density. Those are then made lighter."""


def with_shared_mass(whole: Inertial | None, pieces: Sequence[Body]) -> list[Body] | None:
    """Each piece but the first has its colliders' share by volume, and the first the rest. All have one frame.

    None where no rigid body has the values that are left.
    """
    if whole is None:
        return list(pieces)
    solids = [combine([enclosed(convex_mesh(shape)) for shape in piece.colliders]) for piece in pieces]
    if not all(solid.mass_kg > 0 for solid in solids):
        return None
    density = whole.mass_kg / sum(solid.mass_kg for solid in solids)
    if not whole.inertia_kg_m2.any():
        masses = (mass_only(density * solid.mass_kg) for solid in solids)
        return [replace(piece, inertial=mass) for piece, mass in zip(pieces, masses, strict=True)]
    for share in _DENSITY_SHARES:
        others = [with_mass(solid, share * density * solid.mass_kg) for solid in solids[1:]]
        rest = combine([whole, *(with_mass(other, -other.mass_kg) for other in others)])
        if not admissibility(rest, ""):
            return [replace(piece, inertial=own) for piece, own in zip(pieces, [rest, *others], strict=True)]
    return None
