"""Whether mass properties can belong to any rigid body, and whether they can belong to this one."""

from dataclasses import replace

import numpy as np

from afb_dag.geometry.convex import hull_mesh
from afb_dag.geometry.meshes import area_vectors, extent
from afb_dag.geometry.triangles import normalised
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.errors import CheckError
from afb_dag.model.findings import Finding, Severity
from afb_dag.model.mass import Inertial
from afb_dag.model.settings.mass import MassLimits
from afb_dag.physics.mass.inertia import principal_axes
from afb_dag.physics.mass.integrate import enclosed

ROUNDING = 1e-6
"""The relative slack for values that were stored as float32."""
_TENSOR_REMEDY = "Check the tensor's unit (kg m²), its axes, and that it is taken about the centre of mass."
ZERO_MOMENT = 1e-14
"""A principal moment below this share of the largest is zero, to the precision of an eigenvalue."""
NEGLIGIBLE = 1e-9
"""A volume below this share of the bounding cube is that of a flat hull."""
STATED_IN_M3 = 0.01
"""Messages give smaller volumes in cm³."""
BALL_MOMENT = 2 / 5
"""The moment of a solid ball, over its mass and the square of its radius."""
SAME_CENTRE = 0.01
"""Centres that are closer than this share of the radius of gyration are the same."""
FAR_BELOW = 3.0
"""A steel core in a plastic body lowers its largest moment by less than this factor."""
ROUND_RATIO = 1.2
"""A body whose principal moments differ by less could have one number on all axes."""
HOLLOW_SHARE = 0.7
"""A hollow ball's moments are two thirds above a solid one's."""


def outline(surface: Mesh) -> Mesh:
    """The convex hull. That of a flat surface may have no faces."""
    points = surface.vertices[np.bincount(surface.faces.ravel(), minlength=len(surface.vertices)) > 0]
    hull = hull_mesh(points)
    return hull if len(hull.faces) else Mesh(points, hull.faces)


def admissibility(inertial: Inertial, place: str) -> tuple[Finding, ...]:
    """The first condition for a rigid body that the values break."""
    mass = inertial.mass_kg
    tensor = inertial.inertia_kg_m2

    def fault(code: str, problem: str, remedy: str = _TENSOR_REMEDY) -> tuple[Finding, ...]:
        return (Finding(code, "error", f"No rigid body has the values of {place}: {problem}.", remedy, place=place),)

    if not 0 < mass < np.inf:
        return fault("mass_not_positive", f"its mass is {mass:.4g} kg", "State a mass above zero.")
    if not (np.isfinite(tensor).all() and np.isfinite(inertial.centre_m).all()):
        return fault("inertia_not_finite", "its centre or inertia is not a finite number")
    if np.abs(tensor - tensor.T).max() > ROUNDING * np.abs(tensor).max():
        return fault("inertia_not_symmetric", "its inertia tensor is not symmetric")
    moments = np.sort(principal_axes(tensor)[0])
    if moments[0] <= ZERO_MOMENT * moments[2]:
        return fault("inertia_not_positive", f"its principal moments {_listed(moments)} kg m² are not all positive")
    if moments[0] + moments[1] < moments[2] * (1 - ROUNDING):
        return fault(
            "inertia_triangle",
            f"its principal moments {_listed(moments)} kg m² break the triangle inequality, "
            "since the largest exceeds the sum of the others",
        )
    return ()


def require_admissible(inertial: Inertial, place: str) -> None:
    if faults := admissibility(inertial, place):
        raise CheckError(faults[0].code, faults[0].message, faults[0].remedy)


def plausibility(
    inertial: Inertial, hull: Mesh, place: str, limits: MassLimits, volume_m3: float = 0.0
) -> tuple[Finding, ...]:
    """The bounds that hold for every distribution of matter inside `hull`, hollow ones included."""
    if volume_m3:
        density = solid_density_finding(inertial.mass_kg, volume_m3, place, limits)
    else:
        density = density_finding(inertial.mass_kg, hull, place, limits)
    return tuple(filter(None, (density, distribution_finding(inertial, hull, place, limits))))


def distribution_finding(inertial: Inertial, hull: Mesh, place: str, limits: MassLimits) -> Finding | None:
    return _centre_finding(inertial, hull, place, limits) or _tensor_finding(inertial, hull, place, limits)


def density_finding(mass_kg: float, hull: Mesh, place: str, limits: MassLimits) -> Finding | None:
    """The hull gives a lower bound on the density. A wire frame is lighter than the air in it, so that only warns."""
    volume_m3 = enclosed(hull).mass_kg
    if volume_m3 <= NEGLIGIBLE * extent(hull.vertices).max() ** 3:
        return None
    finding = solid_density_finding(mass_kg, volume_m3, place, limits)
    return replace(finding, severity="warning") if finding and finding.code == "density_too_low" else finding


def solid_density_finding(mass_kg: float, volume_m3: float, place: str, limits: MassLimits) -> Finding | None:
    density = mass_kg / volume_m3
    room = f"{volume_m3:.4g} m³" if volume_m3 >= STATED_IN_M3 else f"{volume_m3 * 1e6:.4g} cm³"
    opening = f"{mass_kg:.4g} kg in the {room} of {place} is a mean density of {density:.4g} kg/m³"
    remedy = "Check the mass, and the unit of the source."
    if density > limits.warn_density_kg_m3 and density / 1000 <= limits.max_density_kg_m3:
        remedy = f"If the value is in grams, write {mass_kg / 1000:.6g} kg. Otherwise check the unit of the source."

    def finding(code: str, severity: Severity, verdict: str, expected: str) -> Finding:
        return Finding(code, severity, f"{opening}, {verdict}.", remedy, expected, f"{density:.4g} kg/m³", place)

    if density > limits.max_density_kg_m3:
        return finding("density_too_high", "error", "too high to be real", f"≤ {limits.max_density_kg_m3:g} kg/m³")
    if density > limits.warn_density_kg_m3:
        return finding("density_unusual", "warning", "which is rare", f"≤ {limits.warn_density_kg_m3:g} kg/m³")
    if density < limits.min_density_kg_m3:
        return finding("density_too_low", "error", "too low to be real", f"≥ {limits.min_density_kg_m3:g} kg/m³")
    return None


def outside_distance(point: Floats, hull: Mesh) -> float:
    """How far a point lies beyond the hull's planes or its bounding box; at most 0 inside.

    Each plane is pushed out to the hull's farthest vertex, since a sliver's own normal can point anywhere.
    """
    beyond_box = np.maximum(hull.vertices.min(axis=0) - point, point - hull.vertices.max(axis=0)).max()
    normals = normalised(area_vectors(hull))
    heights = np.einsum("ni,ni->n", normals, point - hull.vertices[hull.faces[:, 0]])
    supported = [((point - hull.vertices) @ normal).min() for normal in normals[heights > 0]]
    return float(max([beyond_box, *supported]))


def even_solid_finding(inertial: Inertial, solid: Inertial, place: str) -> Finding | None:
    """A centre that is exactly the even solid's came from CAD, and then the tensor should be that solid's too."""
    if solid.mass_kg <= 0:
        return None
    expected = np.linalg.eigvalsh(solid.inertia_kg_m2 / solid.mass_kg)
    shortfall = expected[2] * inertial.mass_kg / np.linalg.eigvalsh(inertial.inertia_kg_m2)[2]
    if np.linalg.norm(inertial.centre_m - solid.centre_m) > SAME_CENTRE * np.sqrt(expected[2]) or shortfall < FAR_BELOW:
        return None
    message = (
        f"The centre of mass of {place} is that of the even solid, but its inertia is {shortfall:.3g} times smaller. "
        "An exporter may have added up its parts' tensors without moving them to the common centre."
    )
    return Finding("inertia_below_solid", "warning", message, _TENSOR_REMEDY, place=place)


def largest_moments(inertial: Inertial, hull: Mesh) -> Floats:
    """For each principal axis, the most that this mass with this centre can have inside the hull.

    Matter between -a and b with its centre at 0 has a variance of at most ab (the Bhatia-Davis inequality).
    """
    points = (hull.vertices - inertial.centre_m) @ principal_axes(inertial.inertia_kg_m2)[1]
    variances = np.maximum(-points.min(axis=0) * points.max(axis=0), 0.0)
    farthest = ((points**2).sum(axis=1, keepdims=True) - points**2).max(axis=0)
    return np.asarray(inertial.mass_kg * np.minimum(variances.sum() - variances, farthest))


def _centre_finding(inertial: Inertial, hull: Mesh, place: str, limits: MassLimits) -> Finding | None:
    distance = outside_distance(inertial.centre_m, hull)
    margin = limits.centre_margin * extent(hull.vertices).max()
    if distance <= margin:
        return None
    return Finding(
        "centre_outside_hull",
        "error",
        f"The centre of mass of {place} lies at least {distance * 1e3:.4g} mm outside its convex hull.",
        "Check the centre's unit (metres) and its frame.",
        f"≤ {margin * 1e3:.3g} mm",
        f"{distance * 1e3:.4g} mm",
        place,
    )


def _tensor_finding(inertial: Inertial, hull: Mesh, place: str, limits: MassLimits) -> Finding | None:
    moments = principal_axes(inertial.inertia_kg_m2)[0]
    largest = largest_moments(inertial, hull)
    # No shape has a smaller sum of moments than a ball of the densest matter.
    radius = (3 * inertial.mass_kg / (4 * np.pi * limits.max_density_kg_m3)) ** (1 / 3)
    least_sum = 3 * BALL_MOMENT * inertial.mass_kg * radius**2
    too_dense = inertial.mass_kg > limits.max_density_kg_m3 * enclosed(hull).mass_kg
    opening = f"The principal moments of {place}, {_listed(moments)} kg m², are"
    if (moments > largest * (1 + limits.inertia_margin)).any():
        code = "inertia_too_large"
        verdict = "larger"
        expected = f"≤ {_listed(largest)} kg m²"
    elif moments.sum() < least_sum and not too_dense:
        code = "inertia_too_small"
        verdict = "smaller"
        expected = f"a sum ≥ {least_sum:.3g} kg m²"
    elif _is_placeholder(inertial.inertia_kg_m2) and not _could_be_round(moments, hull, inertial.mass_kg):
        message = f"{opening} one round number on all axes, which looks like a placeholder."
        return Finding(
            "inertia_placeholder",
            "warning",
            message,
            "Remove the tensor, or measure it.",
            place=place,
            source_remedy="Compute the tensor from the geometry.",
        )
    else:
        return None
    message = f"{opening} {verdict} than any body of its size and mass ({inertial.mass_kg:.4g} kg) can have."
    if _is_placeholder(inertial.inertia_kg_m2):
        message += " They look like a placeholder."
    return Finding(code, "error", message, _TENSOR_REMEDY, expected, f"{_listed(moments)} kg m²", place)


def _is_placeholder(tensor: Floats) -> bool:
    """Whether it is the identity times a number of one significant digit."""
    return bool(np.allclose(tensor, float(f"{tensor[0, 0]:.0e}") * np.eye(3), rtol=0, atol=ROUNDING * tensor[0, 0]))


def _could_be_round(moments: Floats, hull: Mesh, mass_kg: float) -> bool:
    """Whether the filled hull has about these moments, as a cube or a ball may."""
    filled = enclosed(hull)
    expected = np.linalg.eigvalsh(filled.inertia_kg_m2) * mass_kg
    is_round = expected[2] < ROUND_RATIO * expected[0]
    return bool(is_round and np.allclose(moments * filled.mass_kg, expected, rtol=HOLLOW_SHARE, atol=0))


def _listed(values: Floats) -> str:
    return f"({', '.join(f'{value:.3g}' for value in values)})"
