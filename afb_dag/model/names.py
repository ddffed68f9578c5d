"""Names that are valid, and the same, in USD, MJCF and URDF."""

import re
import unicodedata
from collections.abc import Iterable

SOLE_BODY = "body"
"""The body of a source that names none. Records do not hold the item's name, so that copies share their cache."""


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


def exported_body_names(item: str, bodies: Iterable[str]) -> dict[str, str]:
    """Each body's name in the package. A rigid item's only body is named after the item."""
    names = list(bodies)
    wanted = [item] if names == [SOLE_BODY] else names
    return dict(zip(names, unique_identifiers(wanted, reserved=["world"]), strict=True))
