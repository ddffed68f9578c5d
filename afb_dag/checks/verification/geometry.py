"""Measures what no signature covers against what one does: the surfaces, the reference pose and the colliders."""

from collections.abc import Collection, Iterator

import numpy as np

from afb_dag.checks.verification.claimed import ClaimedItem
from afb_dag.checks.verification.stage import mismatch
from afb_dag.formats.exported import ExportedItem
from afb_dag.geometry.canonical import canonical
from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import body_surface, extent
from afb_dag.model.arrays import Mesh
from afb_dag.model.claim_values import MassValues, values_of
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Body
from afb_dag.model.wording import millimetres
from afb_dag.physics.mass.signature import signature_differences

ROUNDING = 8 * float(np.finfo(np.float32).eps)
"""The share of its coordinates by which a distance changes when both shapes are saved in single precision."""
ANCHOR_SLACK = 0.01
"""The share of the largest body by which a joint's two anchors may be apart. A library may relax its own threshold."""
AXIS_SLACK = 1e-3
"""How far the axes of a joint's two frames may be apart, or those of a pose from unit length and right angles."""
FINEST_SHARE = 1e-3
"""Errors are resolved no finer than for a tolerance of this share of the diagonal, which bounds the time taken."""
MOST_EXCESS = 0.5
MOST_MISSING = 0.25
"""The recorded tolerance is not signed, so under a signature an error is also held to these shares of the body's
diagonal. A sphere around a plate reaches the first."""


def surface_faults(item: ExportedItem) -> Iterator[Finding]:
    for body in item.scene.bodies:
        if stated := item.mass.bodies.get(body.name):
            signature = values_of(stated.claim, MassValues).surface
            if keys := signature_differences(signature, body_surface(body)):
                name = item.names[body.name]
                yield mismatch(
                    f"The surface of {name} is not the one that {stated.claim.id} rests on ({', '.join(keys)})."
                )


def pose_faults(item: ExportedItem) -> Iterator[Finding]:
    """Each body that hangs on a joint is where that joint's claim puts it."""
    poses = {None: np.eye(4)} | {body.name: body.item_from_body for body in item.scene.bodies}
    for body in item.scene.bodies:
        turn = body.item_from_body[:3, :3]
        # A rotation is its own matrix of cofactors.
        rigid = frame(np.cross(turn[[1, 2, 0]], turn[[2, 0, 1]]), body.item_from_body[:3, 3])
        if not (np.abs(rigid - body.item_from_body).max() <= AXIS_SLACK and abs(np.linalg.det(turn) - 1) <= AXIS_SLACK):
            yield mismatch(f"The recorded pose of {item.names[body.name]} is not a rotation and a translation.")
    size_m = max(extent(body_surface(body).vertices).max() for body in item.scene.bodies if body.parts)
    for joint in item.mechanism.joints:
        gap = np.abs(poses[joint.parent] @ joint.parent_from_joint - poses[joint.child] @ joint.child_from_joint)
        if not (gap[:3, 3].max() <= ANCHOR_SLACK * size_m and gap[:3, :3].max() <= AXIS_SLACK):
            yield mismatch(f"The body {item.names[joint.child]} is not where joint:{joint.name} puts it.")


def measure_colliders(claimed: ClaimedItem, signed: Collection[str]) -> tuple[float, list[Finding]]:
    """The largest distance between any collider and its body's surface, and a fault for each that is too far."""
    largest_m = 0.0
    faults = []
    for body in claimed.item.scene.bodies:
        if not body.parts:
            continue
        surface = canonical(body_surface(body))
        tolerance_m = claimed.tolerances_m[body.name]
        diagonal_m = float(np.linalg.norm(extent(surface.vertices)))
        shares = (MOST_EXCESS, MOST_MISSING) if f"mass:{body.name}" in signed else (np.inf, np.inf)
        limits_m = [min(tolerance_m, share * diagonal_m) + ROUNDING * claimed.reach_m for share in shares]
        errors_m = _errors(body, surface, max(FINEST_SHARE * diagonal_m, min(limits_m)), limits_m[0])
        largest_m = max(largest_m, *errors_m)
        for verb, error_m, limit_m in zip(("stands off", "falls short of"), errors_m, limits_m, strict=True):
            if not error_m <= limit_m:
                message = (
                    f"The collider of {claimed.item.names[body.name]} {verb} the surface that its mass rests on by "
                    f"{millimetres(error_m)}; at most {millimetres(limit_m)} is allowed."
                )
                faults.append(mismatch(message))
    return largest_m, faults


def _errors(body: Body, surface: Mesh, resolution_m: float, most_excess_m: float) -> tuple[float, float]:
    """The excess and the missing that the build's own measurement finds, unless the bounding boxes settle it."""
    if not body.colliders:
        return 0.0, float(extent(surface.vertices).max())
    points = np.vstack([convex_points(shape) for shape in body.colliders])
    beyond_m = float(np.max([surface.vertices.min(axis=0) - points, points - surface.vertices.max(axis=0)]))
    if beyond_m > most_excess_m:
        return beyond_m, 0.0
    # Imported late, as it loads numba, which a package that has failed by now should not wait for.
    from afb_dag.physics.collision.measure import largest_errors

    excess, missing = largest_errors(surface, body.colliders, resolution_m)
    return excess.found_m, missing.found_m
