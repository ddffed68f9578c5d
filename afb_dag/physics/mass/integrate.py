"""The mass properties of polyhedra and of their surfaces."""

from afb_dag.geometry.integrals import Moments, surface_moments, volume_moments
from afb_dag.model.arrays import Mesh
from afb_dag.model.mass import Inertial
from afb_dag.model.solids import Solid
from afb_dag.physics.mass.inertia import tensor_from_spread


def integrate(solid: Solid) -> Inertial:
    """The mass properties at a density of 1 kg/m³, so that the mass is the volume."""
    return enclosed(solid.mesh)


def enclosed(boundary: Mesh) -> Inertial:
    """The same for a closed boundary derived from a solid."""
    return _inertial(volume_moments(boundary))


def lamina(surface: Mesh) -> Inertial:
    """The mass properties of any triangles at 1 kg/m², so that the mass is the area."""
    return _inertial(surface_moments(surface))


def _inertial(moments: Moments) -> Inertial:
    return Inertial(moments.size, moments.centre, tensor_from_spread(moments.spread))
