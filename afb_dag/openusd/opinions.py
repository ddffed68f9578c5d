"""The boundary between what has evidence and what is only proposed."""

from collections.abc import Iterable
from dataclasses import dataclass

from pxr import Sdf, UsdUtils

from afb_dag.model.claims import Claim, Review
from afb_dag.model.results import Result
from afb_dag.openusd.layers import layer_bytes, layer_from_text, new_layer


@dataclass(frozen=True, eq=False)
class Opinions:
    """An owner's layer, and beside it that owner's share of `proposals.usda`."""

    review: Review
    accepted: Sdf.Layer
    proposed: Sdf.Layer

    @classmethod
    def new(cls, item: str, review: Review) -> "Opinions":
        return cls(review, new_layer(item), new_layer(item))

    def layer_for(self, claims: Iterable[Claim | None]) -> Sdf.Layer:
        """Where to author a value that rests on `claims`."""
        approved = all(claim is None or claim.id in self.review.accepted for claim in claims)
        return self.accepted if approved else self.proposed

    def result(self, owner: str) -> Result[str]:
        """The layer as a file, and the text of the proposals, empty if there are none, as the record."""
        proposals = self.proposed.ExportToString() if self.proposed.rootPrims else ""
        return Result(proposals, files={f"layers/{owner}.usda": layer_bytes(self.accepted)})


def merge_proposals(item: str, shares: Iterable[str]) -> bytes:
    merged = new_layer(item)
    for share in filter(None, shares):
        UsdUtils.StitchLayers(merged, layer_from_text(share))
    return layer_bytes(merged)
