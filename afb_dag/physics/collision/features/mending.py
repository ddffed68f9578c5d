"""Looks after a collider's features once its hulls have been cut back for a joint's path."""

from dataclasses import replace

from afb_dag.model.colliders import Collider, ColliderRequest
from afb_dag.model.shapes import Hull
from afb_dag.physics.collision.decompose import in_body_frame, references_of
from afb_dag.physics.collision.engine_limits import oblongness
from afb_dag.physics.collision.features.fidelity import measure_features
from afb_dag.physics.collision.features.keeping import with_every_demand
from afb_dag.physics.collision.features.slender import OBLONGNESS, without_oblong
from afb_dag.physics.collision.proof.requirements import Requirements
from afb_dag.physics.collision.proof.shapes import enclosed
from afb_dag.physics.collision.search.pieces import ConvexPiece
from afb_dag.physics.collision.search.solve import piece_builder


def mended(request: ColliderRequest, collider: Collider) -> Collider:
    """Without the oblong hulls that the cuts have left, and with a true record of whether every feature is kept."""
    reference, solid = references_of(request)
    polytopes = {shape: enclosed(shape, reference.scaling) for shape in collider.shapes if isinstance(shape, Hull)}
    oblong = {shape: one for shape, one in polytopes.items() if len(one.planes) and oblongness(one) > OBLONGNESS}
    shapes = tuple(shape for shape in collider.shapes if shape not in oblong)
    if oblong:
        requirements = Requirements.of(reference, request.tolerance_m, request.regions, request.keep_clear)
        builder = with_every_demand(piece_builder(requirements, solid, True), request.features)
        pieces = [ConvexPiece(Hull(one.corners), one) for one in oblong.values()]
        stout = without_oblong(builder, pieces, request.max_hulls - len(shapes), snug=True)
        shapes += tuple(in_body_frame(piece.shape, reference.scaling) for piece in stout)
    if not collider.keeps_every_feature:
        return replace(collider, shapes=shapes)
    fidelity = measure_features(
        request.source, request.solid.mesh if request.solid else None, shapes, request.features.up
    )
    return replace(collider, shapes=shapes, keeps_every_feature=not fidelity.lost)
