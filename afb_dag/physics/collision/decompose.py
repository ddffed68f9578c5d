"""Approximate convex decomposition of any triangle mesh, with a proven error."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import frame
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.colliders import MAX_HULLS, NO_FEATURES, Collider, ColliderRequest
from afb_dag.model.errors import InputError
from afb_dag.model.shapes import Convex, Hull, Primitive
from afb_dag.physics.collision.features.keeping import Solution, keeping_features
from afb_dag.physics.collision.folds import deep_folds
from afb_dag.physics.collision.ladder import Ladder
from afb_dag.physics.collision.proof.reference import Reference, Scaling, build_reference, welded
from afb_dag.physics.collision.proof.requirements import Requirements
from afb_dag.physics.collision.search.solve import piece_builder, solve

FINEST = 1e-5
"""The smallest tolerance, as a share of the longest side. Below it, float32 files could not hold the result."""
VERY_FINE = 0.0015
"""Below this share of the size, a search takes seconds, so coarser ones first show whether it can succeed."""


def decompose(vertices: ArrayLike, faces: ArrayLike, tolerance: float, max_hulls: int = MAX_HULLS) -> list[Floats]:
    """Convex hulls for a triangle mesh, closed or not, as one (n, 3) array of vertices each, in the mesh's units.

    No point of a hull lies in free space farther than `tolerance` from the mesh, and no point of the mesh lies
    farther than `tolerance` from the hulls. Raises `CheckError` where that takes more than `max_hulls`.
    """
    if not 0 < tolerance < np.inf:
        raise InputError("collider_bad_input", f"The tolerance must be a positive number, not {tolerance}.")
    request = ColliderRequest(welded(_checked(vertices, faces)), None, float(tolerance), max_hulls=max_hulls)
    return [convex_points(shape) for shape in auto_collider(request, rounded=False).shapes]


def auto_collider(request: ColliderRequest, rounded: bool = True) -> Collider:
    """The method `auto`. Without `rounded`, its shapes are all polytopes, and the mesh's unit is unknown."""
    reference, solid = references_of(request)
    required = replace(request, keep_clear=tuple(volume for volume in request.keep_clear if volume.required))
    size = reference.scaling.size
    is_very_fine = request.tolerance_m < VERY_FINE * size
    folds = deep_folds(reference, 2 * request.tolerance_m / size) if is_very_fine else 0
    ladder = Ladder(partial(_hull_count, required, reference, solid, rounded), size, request.max_hulls, folds)
    if is_very_fine and ladder.is_hopeless(request.tolerance_m, len(reference.mesh.faces)):
        raise ladder.refusal(_tightest(request), rounded)
    solution = _attempt(request, reference, solid, rounded)
    if solution is None and len(required.keep_clear) < len(request.keep_clear):
        solution = _attempt(required, reference, solid, rounded)
    if solution is None:
        raise ladder.refusal(_tightest(request), rounded)
    shapes = tuple(in_body_frame(piece.shape, reference.scaling) for piece in solution.pieces)
    return replace(request.met_by(shapes), keeps_every_feature=solution.keeps_every_feature)


def references_of(request: ColliderRequest) -> tuple[Reference, Reference | None]:
    """The source, and the repaired solid where the source is open."""
    reference = build_reference(request.source)
    return reference, build_reference(
        request.solid.mesh, reference.scaling
    ) if request.solid and reference.is_open else None


def in_body_frame(shape: Convex, scaling: Scaling) -> Convex:
    if isinstance(shape, Hull):
        return Hull(scaling.body(shape.vertices))
    placed = frame(shape.body_from_shape[:3, :3], scaling.body(shape.body_from_shape[:3, 3]))
    return Primitive(shape.kind, tuple(side * scaling.size for side in shape.size_m), placed)


def _attempt(request: ColliderRequest, reference: Reference, solid: Reference | None, rounded: bool) -> Solution | None:
    size = reference.scaling.size
    if _tightest(request) < FINEST * size:
        return None
    requirements = Requirements.of(reference, min(request.tolerance_m, size), request.regions, request.keep_clear)
    builder = piece_builder(requirements, solid, rounded)
    if request.features.keep:
        return keeping_features(builder, request.features, request.max_hulls)
    pieces = solve(replace(builder, fits=len(requirements.binding) == 1, prunes=rounded), request.max_hulls)
    return Solution(pieces) if pieces else None


def _tightest(request: ColliderRequest) -> float:
    return min([request.tolerance_m, *(region.tolerance_m for region in request.regions)])


def _hull_count(
    request: ColliderRequest, reference: Reference, solid: Reference | None, rounded: bool, tolerance_m: float
) -> int | None:
    """What the request takes without its features, once none of its tolerances is finer than this one."""
    regions = tuple(replace(one, tolerance_m=max(one.tolerance_m, tolerance_m)) for one in request.regions)
    eased = replace(request, tolerance_m=max(request.tolerance_m, tolerance_m), regions=regions, features=NO_FEATURES)
    solution = _attempt(eased, reference, solid, rounded)
    return len(solution.pieces) if solution else None


def _checked(vertices: ArrayLike, faces: ArrayLike) -> Mesh:
    points = np.asarray(vertices, dtype=np.float64)
    indices = np.asarray(faces)
    if points.shape[1:] != (3,) or indices.shape[1:] != (3,) or not indices.size:
        problem = f"needs vertices of shape (n, 3) and faces of shape (m, 3), not {points.shape} and {indices.shape}"
    elif indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= len(points):
        problem = f"has faces that are not whole numbers from 0 to {len(points) - 1}"
    elif not np.isfinite(points).all():
        problem = "has a coordinate that is not finite"
    else:
        return Mesh(points, indices.astype(np.int64, copy=False))
    raise InputError("collider_bad_input", f"The mesh {problem}.")
