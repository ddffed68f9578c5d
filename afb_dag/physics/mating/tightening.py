"""Makes a body's collider again, so that it passes the items that it mates with. Elsewhere its tolerance stays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from afb_dag.model.arrays import Mesh
from afb_dag.model.colliders import Collider, ColliderRequest
from afb_dag.model.mates import KEPT_SHARE, MatePath
from afb_dag.model.results import Memo
from afb_dag.model.shapes import Convex
from afb_dag.physics.collision.decompose import in_body_frame, references_of
from afb_dag.physics.collision.features.keeping import keeping_features, with_every_demand
from afb_dag.physics.collision.proof.reference import Reference
from afb_dag.physics.collision.proof.requirements import Requirements
from afb_dag.physics.collision.proof.shapes import enclosed
from afb_dag.physics.collision.search.pieces import ConvexPiece
from afb_dag.physics.collision.search.solve import piece_builder, solve
from afb_dag.physics.mating.passages import MatePassage, kept_clearance, mesh_around, passage_of
from afb_dag.physics.mating.requirements import LocalPassage, with_passages

SELF_ROUNDS = 4
"""Hulls that are made again to pass the item's own may meet each other, but each round leaves fewer to make."""


def mated_colliders(
    requests: Mapping[str, ColliderRequest],
    colliders: Mapping[str, Collider],
    as_plug: Sequence[MatePath],
    as_socket: Sequence[MatePath],
    settled: Mapping[str, Mapping[str, Collider]],
    memo: Memo,
) -> dict[str, Collider]:
    """`settled` are the finished colliders of other items, by name. Shapes that the user chose stay as they are."""
    made = dict(colliders)
    roles = [(path, True, path.socket.item) for path in as_plug] + [(path, False, path.plug.item) for path in as_socket]
    passages = {
        body: [passage_of(path, is_plug, body) for path, is_plug, _ in roles]
        + [passage_of(path, is_plug, body, settled[other]) for path, is_plug, other in roles if settled.get(other)]
        for body, request in requests.items()
        if request.method == "auto"
    }
    for body, own in passages.items():
        made[body] = memo(tightened, requests[body], made[body], own)
    on_itself = [path for path in as_plug if path.plug.item == path.socket.item]
    for _ in range(SELF_ROUNDS):
        if all(kept_clearance(path, made, made)[0] >= KEPT_SHARE * path.clearance_m for path in on_itself):
            break
        for body, own in passages.items():
            more = [passage_of(path, is_plug, body, made) for path in on_itself for is_plug in (True, False)]
            made[body] = memo(tightened, requests[body], made[body], own + more, True)
    return made


def tightened(
    request: ColliderRequest, collider: Collider, passages: Sequence[MatePassage], keeps_shapes: bool = False
) -> Collider:
    """The collider itself where it serves, or where no other fits in `max_hulls`. The proof afterwards tells which.

    With `keeps_shapes`, only those that are in the way are made again.
    """
    reference, solid = references_of(request)
    # Nothing can pass a collider that is in the way of this body's very surface.
    local = [LocalPassage(passage, reference) for passage in passages]
    local = [one for one in local if not len(one.too_near(reference.mesh))]
    if not local:
        return collider
    tolerance_m = min(request.tolerance_m, reference.scaling.size)
    plain = Requirements.of(reference, tolerance_m, request.regions, request.keep_clear)
    requirements = with_passages(plain, local)
    clear = [_local_piece(shape, reference) for shape in collider.shapes if _passes(shape, reference, local)]
    if len(clear) == len(collider.shapes) and not requirements.gaps([piece.polytope for piece in clear]):
        return collider
    builder = piece_builder(requirements, solid, True)
    keeps_every_feature = False
    # Each turn of a thread would count as a gap and a wall to keep, at several times the hulls.
    keeps_features = request.features.keep and not any(passage.pitch_m for passage in passages)
    if keeps_shapes or not keeps_features:
        builder = with_every_demand(builder, request.features) if keeps_features else builder
        pieces = solve(builder, request.max_hulls, clear if keeps_shapes else ())
    else:
        pieces, keeps_every_feature = keeping_features(builder, request.features, request.max_hulls) or (None, False)
    if not pieces:
        return collider
    shapes = tuple(in_body_frame(piece.shape, reference.scaling) for piece in pieces)
    return replace(collider, shapes=shapes, keeps_every_feature=keeps_every_feature)


def _passes(shape: Convex, reference: Reference, passages: Sequence[LocalPassage]) -> bool:
    mesh = mesh_around([shape])
    return not any(len(one.too_near(Mesh(reference.scaling.local(mesh.vertices), mesh.faces))) for one in passages)


def _local_piece(shape: Convex, reference: Reference) -> ConvexPiece:
    scaling = reference.scaling
    local = in_body_frame(shape, replace(scaling, centre=-scaling.centre / scaling.size, size=1 / scaling.size))
    return ConvexPiece(local, enclosed(shape, scaling))
