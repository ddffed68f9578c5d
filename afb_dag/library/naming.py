"""Names for the items that no manifest names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

MAX_NAME_BYTES = 120
_GENERIC = re.compile(
    r"assets?|mesh(es)?|mjcf|mobility|models?|(non)?textured(_mesh|_simple)?|obj(ect)?|scene|untitled|urdf|usd|visual",
    re.IGNORECASE,
)
"""What scanners and exporters call every file and folder. Such a file is named after the folder above."""


def name_fault(name: str) -> str | None:
    """Why a name cannot be that of a package's folder."""
    if len(name.encode(errors="replace")) > MAX_NAME_BYTES:
        return f"is longer than {MAX_NAME_BYTES} bytes"
    if name.startswith(".") or not name.isprintable() or set(name) & set("/\\"):
        return "begins with a dot, or holds a slash or an unprintable character"
    return None


def storable(name: str) -> str:
    """A stand-in for a faulty name, under which the fault can be reported."""
    letters = "".join(c if c.isprintable() and c not in "/\\" else "_" for c in name.lstrip("."))
    return letters.encode()[:MAX_NAME_BYTES].decode(errors="ignore") or "_"


def file_options(path: str) -> list[str]:
    """Names for a bare file, from the plainest to one that no other path has."""
    *folders, file = path.split("/")
    stem, _, suffix = file.rpartition(".")
    words = [word for word in (*folders, stem) if not _GENERIC.fullmatch(word)] or [stem]
    return [*folder_options("/".join(words)), f"{words[-1]}_{suffix}", "_".join([*folders, stem, suffix])]


def folder_options(path: str) -> list[str]:
    words = path.split("/")
    return ["_".join(words[start:]) for start in reversed(range(len(words)))]


def assign(options: Mapping[str, list[str]], taken: Iterable[str] = ()) -> dict[str, str]:
    """Gives each path the first of its options that no other path wants at the same step, whatever the letter case."""
    used = {name.casefold() for name in taken}
    names = dict[str, str]()
    step = 0
    while pending := [path for path in options if path not in names]:
        wishes = {
            path: options[path][step] if step < len(options[path]) else f"{options[path][-1]}_{step + index}"
            for index, path in enumerate(pending)
        }
        demand = Counter(name.casefold() for name in wishes.values())
        for path, name in wishes.items():
            if demand[name.casefold()] == 1 and name.casefold() not in used:
                names[path] = name
                used.add(name.casefold())
        step += 1
    return names
