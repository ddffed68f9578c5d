"""Names that are valid, and the same, in USD, MJCF and URDF."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from afb_dag.model.digests import sha256

WORLD = "world"
"""What MJCF, URDF, SDFormat and item.yaml all call it."""
SOLE_BODY = "body"
"""The body of a source that names none. Records do not hold the item's name, so that copies share their cache."""
_MAX_CHOICES = 24
"""More names than this are not worth listing in a message."""
_CHECKSUM_DIGITS = 6
"""Only names that give the same identifier must be told apart, as all Chinese ones of one length do."""
_NEAREST = 3
_TYPO_LIKENESS = 0.6
"""difflib's own threshold for a close match."""


def folded(name: str) -> str:
    """Equal for names that differ only in letter case or Unicode form, which macOS takes for one."""
    return unicodedata.normalize("NFD", name).casefold()


def nearest_names(typed: str, valid: Iterable[str], count: int, min_likeness: float = 0) -> list[str]:
    import difflib  # Only a mistake needs it, and every command loads this module.

    by_folded = {folded(name): name for name in valid}
    return [by_folded[name] for name in difflib.get_close_matches(folded(typed), by_folded, count, min_likeness)]


def suggestion(typed: str, valid: Collection[str]) -> str:
    """The remedy for a name that does not exist: the nearest valid ones, and all of them where they are few."""
    if not valid:
        return "There are none to choose from."
    if len(valid) > _MAX_CHOICES:
        return f"Did you mean {' or '.join(f'`{name}`' for name in nearest_names(typed, valid, _NEAREST))}?"
    guess = "".join(f"Did you mean `{name}`? " for name in nearest_names(typed, valid, 1, _TYPO_LIKENESS))
    return f"{guess}Choose from {', '.join(valid)}."


def identifier(text: str) -> str:
    """ASCII letters, digits and underscores, with no leading digit."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    name = re.sub(r"[^A-Za-z0-9_]", "_", letters) or "_"
    return f"_{name}" if name[0].isdigit() else name


def unique_identifiers(texts: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """An identifier per text, numbered where two would be equal on a file system that ignores case."""
    taken = {name.lower() for name in reserved}
    counts: dict[str, int] = {}
    names = []
    for base in map(identifier, texts):
        name = base
        while name.lower() in taken:
            counts[base] = counts.get(base, 1) + 1
            name = f"{base}_{counts[base]}"
        taken.add(name.lower())
        names.append(name)
    return names


def model_name(item: str) -> str:
    """An identifier that no other item has. A name that had to change to become one ends in its checksum."""
    name = identifier(item)
    return name if name == item else f"{name}_{sha256(item.encode())[:_CHECKSUM_DIGITS]}"


def exported_body_names(item: str, bodies: Iterable[str]) -> dict[str, str]:
    """Each body's name in the package. An item's only body is named after the item, so that any two share a scene."""
    names = list(bodies)
    wanted = [model_name(item)] if len(names) == 1 else names
    return dict(zip(names, unique_identifiers(wanted, reserved=[WORLD]), strict=True))
