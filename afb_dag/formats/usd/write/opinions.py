"""The boundary between what has evidence and what is only proposed."""

from collections.abc import Iterable
from dataclasses import dataclass

from pxr import Sdf, UsdUtils

from afb_dag.formats.usd.write.layers import PROPOSALS, layer_bytes, layer_files, layer_from_text, new_layer
from afb_dag.model.claims import Claim, Review
from afb_dag.model.exports import OwnedLayer
from afb_dag.model.results import Result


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

    def result(self, owner: str) -> Result[OwnedLayer]:
        files = layer_files(owner, self.accepted)
        return Result(OwnedLayer(files, self.proposed.ExportToString() if self.proposed.rootPrims else ""), files=files)


def proposals_file(item: str, owners: Iterable[OwnedLayer], pending: bool = False) -> dict[str, bytes]:
    """`proposals.usda`, unless nothing is proposed. It marks a draft, so `pending` claims keep even an empty one."""
    merged = new_layer(item)
    for owner in owners:
        if owner.proposed:
            UsdUtils.StitchLayers(merged, layer_from_text(owner.proposed))
    return {PROPOSALS: layer_bytes(merged)} if pending or merged.rootPrims else {}


def physics_files(item: str, bodies: str, phy: OwnedLayer, art: OwnedLayer) -> dict[str, bytes]:
    """The saved physics of a package without its visual surface, from the layers' records, for `open_stage`."""
    return {"layers/geo.usda": bodies.encode(), **phy.files, **art.files, **proposals_file(item, [phy, art])}
