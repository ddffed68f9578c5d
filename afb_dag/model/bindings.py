"""What a claim rests on, and how two versions of one claim differ."""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator, Mapping

from afb_dag.model.claims import SHORT_CHECKSUM, Claim, bare_names
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files, file_sha256
from afb_dag.model.plain import to_plain

NOISE = 1e-9
"""Numbers that agree to this share are equal, so that an approval made on one platform holds on another."""
EVIDENCE_COPIES = "evidence/files/"
_LATER_KEYS = ("motion_claims",)
"""Values that approvals before package format 3 lack. Each only lists claims that are signed for themselves."""


def bind_evidence(names: Iterable[str], item_files: Files) -> dict[str, str]:
    """The SHA-256 of each evidence file, by its name relative to the item's folder."""
    bound = {}
    for name in names:
        path = item_files.find(name)
        if path is None or path.stat().st_size == 0:
            raise InputError(
                "evidence_missing",
                f"The evidence file {name} {'does not exist' if path is None else 'is empty'}.",
                "`evidence` names files, relative to the item's folder: a photo of the scale, a data sheet or a note.",
            )
        bound[item_files.relative(path)] = file_sha256(path)
    return bound


def published_evidence(name: str, checksum: str) -> str:
    """Where a package holds its copy of an evidence file. The name is made safe, as it may hold `..` or anything."""
    safe = re.sub(r"[^a-z0-9.]+", "_", name.rpartition("/")[2].lower())
    return f"{EVIDENCE_COPIES}{checksum[:SHORT_CHECKSUM]}_{safe}"


def combined_checksum(checksums: Iterable[str]) -> str:
    """One geometry checksum for a claim that rests on several bodies, in any order."""
    distinct = sorted(set(checksums))
    return distinct[0] if len(distinct) == 1 else hashlib.sha256(" ".join(distinct).encode()).hexdigest()


def changes(signed: Claim, current: Claim) -> list[str]:
    """Each of geometry, value and evidence that differs, as a clause. None means that the approval holds."""
    found = []
    if signed.geometry_checksum != current.geometry_checksum:
        checksums = " → ".join(claim.geometry_checksum[:SHORT_CHECKSUM] for claim in (signed, current))
        found.append(f"the geometry changed ({checksums})")
    else:
        before, after = ({"method": claim.method, **to_plain(claim.values)} for claim in (signed, current))
        after = {key: value for key, value in after.items() if key in before or key not in _LATER_KEYS}
        if differences := sorted(differing(before, after), key=lambda entry: not _is_scalar(entry[1], entry[2])):
            key, old, new = differences[0]
            found.append(
                f"a value changed ({key}: {old} → {new})" if _is_scalar(old, new) else f"a value changed ({key})"
            )
    # Evidence is bound by its content, so a file may be renamed or moved.
    unmatched = set(signed.evidence.values()) ^ set(current.evidence.values())
    files = [*bare_names(signed.evidence).items(), *bare_names(current.evidence).items()]
    if edited := sorted({name for name, checksum in files if checksum in unmatched}):
        found.append(f"the evidence changed ({', '.join(edited)})")
    return found


def differing(before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[tuple[str, object, object]]:
    """The dotted key and both values of each entry that differs by more than noise."""
    for key in {**after, **before}:
        old = before.get(key)
        new = after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from ((f"{key}.{inner}", a, b) for inner, a, b in differing(old, new))
        elif not _same(old, new, NOISE * _largest(old)):
            yield key, old, new


def _is_scalar(*values: object) -> bool:
    return not any(isinstance(value, list | dict) for value in values)


def _largest(value: object) -> float:
    if isinstance(value, list):
        return max(map(_largest, value), default=0.0)
    return abs(value) if isinstance(value, float) else 0.0


def _same(old: object, new: object, slack: float) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(_same(a, b, slack) for a, b in zip(old, new, strict=True))
    if isinstance(old, dict) and isinstance(new, dict):
        return not any(differing(old, new))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=0, abs_tol=slack)
    return old == new
