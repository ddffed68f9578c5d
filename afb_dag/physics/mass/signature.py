"""A few integrals of a body's visual surface, by which a published copy of it can be recognised.

The geometry checksum cannot be recomputed from a package, whose points are rounded to float32. These can.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from afb_dag.geometry.meshes import extent
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.physics.mass.inertia import round_to
from afb_dag.physics.mass.integrate import lamina

TOLERANCE = 1e-5
"""The share of the body's size by which a length may differ, beyond the rounding of float32."""


def surface_signature(surface: Mesh) -> dict[str, Any]:
    """The bounds, the area, its centroid and its second moments, in the body's frame."""
    points = surface.vertices[surface.faces.ravel()]
    sheet = lamina(surface)
    size = float(extent(points).max())
    tensor = sheet.inertia_kg_m2 / (sheet.mass_kg or 1.0)
    return {
        "bounds_m": round_to(np.array([points.min(axis=0), points.max(axis=0)]), size, 10).tolist(),
        "area_m2": float(round_to(sheet.mass_kg, sheet.mass_kg, 10)),
        "centroid_m": round_to(sheet.centre_m, size, 10).tolist(),
        "gyration_m2": round_to(tensor[np.triu_indices(3)], float(np.abs(tensor).max()), 11).tolist(),
    }


def signature_differences(signed: Mapping[str, Any], surface: Mesh) -> list[str]:
    """The keys of a signature that a surface does not reproduce."""
    if not len(surface.faces):
        return list(signed)
    found = surface_signature(surface)
    bounds: Floats = np.array(signed["bounds_m"])
    size = extent(bounds).max()
    slack = TOLERANCE * size + 4 * np.finfo(np.float32).eps * np.abs(bounds).max()
    limits = {
        "bounds_m": slack,
        "centroid_m": slack,
        "gyration_m2": slack * size,
        "area_m2": 4 * slack / size * signed["area_m2"],
    }
    return [key for key, limit in limits.items() if np.abs(np.subtract(found[key], signed[key])).max() > limit]
