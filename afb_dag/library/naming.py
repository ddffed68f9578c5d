"""Names for the items that no manifest names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from afb_dag.model.names import folded

MAX_NAME_BYTES = 120
_GENERIC = re.compile(
    r"assets?|mesh(es)?|mjcf|mobility|models?|(non)?textured(_mesh|_simple)?|obj(ect)?|scene|untitled|urdf|usd|visual",
    re.IGNORECASE,
)
"""What scanners and exporters call every file and folder. Such a file is named after the folder above."""


def is_generic(word: str) -> bool:
    return bool(_GENERIC.fullmatch(word))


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
    stem = stem.removesuffix(".urdf")
    words = [word for word in (*folders, stem) if not is_generic(word)] or [stem]
    return [*folder_options("/".join(words)), f"{words[-1]}_{suffix}", "_".join([*folders, stem, suffix])]


def folder_options(path: str) -> list[str]:
    words = path.split("/")
    return ["_".join(words[start:]) for start in reversed(range(len(words)))]


def assign(
    options: Mapping[str, list[str]], taken: Iterable[str] = (), kept: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Gives each path the name that it keeps, or the first of its options that no other path wants at the same step."""
    kept = kept or {}
    used = set(map(folded, (*taken, *kept.values())))
    names = {path: kept[path] for path in options if path in kept}
    step = 0
    while pending := [path for path in options if path not in names]:
        proposed = {
            path: options[path][step] if step < len(options[path]) else f"{options[path][-1]}_{step + index}"
            for index, path in enumerate(pending)
        }
        demand = Counter(map(folded, proposed.values()))
        for path, name in proposed.items():
            if demand[folded(name)] == 1 and folded(name) not in used:
                names[path] = name
                used.add(folded(name))
        step += 1
    return names


@dataclass(frozen=True)
class NameKeeper:
    """Keeps the names that rows and approvals go by, whichever files come and go.

    `approved` pairs each approved name with its folder or source, where that is known. `in_rows` are the names of the
    rows that give no source. `earlier` has each name's folder or source at the last build.
    """

    approved: Sequence[tuple[str, str]]
    in_rows: Sequence[str]
    earlier: Mapping[str, str]
    notes: list[str] = field(default_factory=list)

    def is_wanted(self, path: str) -> bool:
        """Whether an approval or a row is for this very file, as far as they or the last build tell."""
        places = {folded(name): place for name, place in self.earlier.items()}
        places |= {folded(name): place for name, place in self.approved if place}
        named = (*self.in_rows, *(name for name, _ in self.approved))
        own_name = folded(file_options(path)[0])
        return any(places.get(folded(name), path if folded(name) == own_name else "") == path for name in named)

    def kept_names(
        self, folders: Mapping[str, list[str]], files: Mapping[str, list[str]], stated: Iterable[str]
    ) -> dict[str, str]:
        """The name that each of some folders and files keeps, from its options. No file gets a `stated` name."""
        if not self.approved and not self.in_rows:
            return {}
        candidates = _candidates(folders, files, set(map(folded, stated)))
        earlier = {folded(name): place for name, place in self.earlier.items()}
        kept: dict[str, str] = {}
        settled: set[str] = set()

        def keep(name: str, places: Iterable[str]) -> None:
            fitting = candidates.get(folded(name), {})
            free = [place for place in places if place in fitting and place not in kept]
            if free and folded(name) not in settled:
                kept[free[0]] = fitting[free[0]]
                settled.add(folded(name))

        # A copied folder brings its approvals along, so the one that had the name before goes first.
        for name, place in sorted(self.approved, key=lambda pair: earlier.get(folded(pair[0])) != pair[1]):
            keep(name, [place])
        unproven = [name for name in self.in_rows if folded(name) not in settled]
        wanted = [*self.in_rows, *(name for name, place in self.approved if not place)]
        for name in wanted:
            keep(name, [earlier.get(folded(name), "")])
        for name in sorted(wanted, key=lambda name: len(candidates.get(folded(name), ()))):
            keep(name, candidates.get(folded(name), ()))
        for name in unproven:
            fitting = candidates.get(folded(name), {})
            chosen = [place for place in fitting if kept.get(place) == fitting[place]]
            rivals = [place for place in fitting if place not in kept]
            if chosen and rivals and chosen[0] not in folders:
                self.notes.append(
                    f"The row `{name}` of items.csv is taken for {chosen[0]}, but it could mean {rivals[0]}. "
                    "Fill in its `source`."
                )
        return kept


def _candidates(
    folders: Mapping[str, list[str]], files: Mapping[str, list[str]], stated: set[str]
) -> dict[str, dict[str, str]]:
    """For each name, the places that could have it, with their spelling of it: folders first, then from the top."""
    candidates: dict[str, dict[str, str]] = {}
    for options in (folders, files):
        for place in sorted(options, key=lambda place: (place.count("/"), place)):
            for name in options[place]:
                if options is folders or folded(name) not in stated:
                    candidates.setdefault(folded(name), {}).setdefault(place, name)
    return candidates
