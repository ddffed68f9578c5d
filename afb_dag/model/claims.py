"""Claims: the values that need a reviewer's signature before an item is released."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

ClaimKind = Literal["mass", "contact", "repair", "joint", "motion", "assembly", "tuning", "grasp", "nonvisual"]
SHORT_CHECKSUM = 12
"""The hexadecimal digits that stand for a checksum in a name or a message."""
REFUSAL_KEY = "obstacle"
"""The key of a claim's `refusal` in evidence files."""


@dataclass(frozen=True)
class Claim:
    """A statement about `subject` (a body, part, joint or grasp) that rests on one geometry checksum.

    `values` is plain JSON in SI units, and `evidence` maps files to their SHA-256. Nothing in a claim may depend on
    the collider or on the item's name. `refusal` says why it cannot be approved, and what would change that.
    An `optional` claim is one that nothing in the package uses, so the item can be released without it.
    """

    kind: ClaimKind
    subject: str
    summary: str
    method: str
    values: Mapping[str, object]
    geometry_checksum: str
    evidence: Mapping[str, str] = field(default_factory=dict)
    refusal: str = ""
    optional: bool = False

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.subject}"

    def published(self) -> dict[str, object]:
        """The form that is signed and that packages hold, in which evidence files have no folders."""
        fields = vars(self) | {"evidence": bare_names(self.evidence)}
        fields[REFUSAL_KEY] = fields.pop("refusal")
        return fields


def bare_names(checksums: Mapping[str, str]) -> dict[str, str]:
    """The checksums under their files' names alone. Different files of one name are told apart by their checksums."""
    files = [(path.rpartition("/")[2], checksum) for path, checksum in checksums.items()]
    shared = Counter(name for name, _ in set(files))
    return {f"{checksum[:SHORT_CHECKSUM]}_{name}" if shared[name] > 1 else name: checksum for name, checksum in files}


@dataclass(frozen=True)
class Review:
    """Every claim of an item, and the ids of those that a trusted reviewer has signed as they now stand."""

    claims: tuple[Claim, ...] = ()
    accepted: tuple[str, ...] = ()

    @property
    def pending(self) -> tuple[Claim, ...]:
        """The claims that keep the item a draft."""
        return tuple(claim for claim in self.claims if claim.id not in self.accepted and not claim.optional)
