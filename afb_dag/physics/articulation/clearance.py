"""Colliders that keep the swept volume of every joint clear."""

from collections.abc import Mapping

from afb_dag.model.colliders import Collider, ColliderRequest
from afb_dag.model.joints import Mechanism
from afb_dag.model.results import Memo
from afb_dag.model.scene import Scene
from afb_dag.physics.collision.build import build_collider


def clear_colliders(
    scene: Scene, mechanism: Mechanism, requests: Mapping[str, ColliderRequest], memo: Memo
) -> dict[str, Collider]:
    """A collider per body, each made alone and then cleared, pair by pair, from the mechanism's passages.

    An edit to one body therefore leaves the others' decompositions in the cache.
    """
    colliders = {name: memo(build_collider, request) for name, request in requests.items()}
    if not mechanism.passages:
        return colliders
    # Imported here because a rigid item has no use for it.
    from afb_dag.physics.articulation.passages import clear_passages

    return clear_passages(scene, mechanism, requests, colliders, memo)
