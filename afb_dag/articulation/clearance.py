"""Colliders that keep the swept volume of every joint clear."""

from collections.abc import Mapping

from afb_dag.collision.build import build_collider
from afb_dag.model.colliders import Collider, ColliderRequest
from afb_dag.model.joints import Mechanism
from afb_dag.model.results import Memo
from afb_dag.model.scene import Scene


def clear_colliders(
    scene: Scene, mechanism: Mechanism, requests: Mapping[str, ColliderRequest], memo: Memo
) -> dict[str, Collider]:
    """A collider per body."""
    return {name: memo(build_collider, request) for name, request in requests.items()}
