"""Writes the reference pages and the JSON Schemas from the source: `make reference`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from afb_dag.library.schema import schema_text
from afb_dag.model.codes import CODES
from afb_dag.model.settings.library import LibraryManifest

Schema = dict[str, Any]
NOTICE = "<!-- `make reference` writes this page from the source. -->\n"
KEYS_OPENING = """# Keys

These are the keys of `item.yaml` and `library.yaml`; [Libraries and manifests](manifests.md) says how they combine.
`NAME` stands for a name of your choice, and `[]` for each entry of a list. Points are in metres with Z up, before
`scale` and `origin` move them.
"""
FINDINGS_OPENING = """# Findings

A finding is a defect or a remark. `afb build --json`, the report and each package's `evidence/` list them. Each has a
stable `code`, a `message` and a `remedy`, and where they apply an `expected` value, an `actual` one and a `place`. The
`severity` `error` fails or blocks the item, `warning` deserves a look, and `info` is a remark.
"""


def generated() -> dict[str, str]:
    """The text of each generated file, by its path under docs/."""
    schemas = {f"schemas/{manifest}.json": schema_text(manifest) for manifest in ("item", "library")}
    return {"keys.md": keys_page(), "findings.md": findings_page(), **schemas}


def findings_page() -> str:
    lines = [NOTICE + FINDINGS_OPENING]
    for topic, codes in CODES.items():
        lines += [f"## {topic}\n", *(f"- `{code}`: {meaning}" for code, meaning in codes.items()), ""]
    return "\n".join(lines)


def keys_page() -> str:
    library = LibraryManifest.model_json_schema()
    listing = KeyListing(library["$defs"])
    lines = [NOTICE + KEYS_OPENING]
    for title, manifest in (("item.yaml", library["$defs"]["ItemManifest"]), ("library.yaml", library)):
        lines += [f"## {title}\n", *listing.section("", manifest)]
    return "\n".join(lines).replace("\n\n\n", "\n\n")


class KeyListing:
    """A key, or a group of keys, that occurs in several places is described at the first."""

    def __init__(self, groups: Schema) -> None:
        self._groups = groups
        self._group_places = {"ItemManifest": "item.yaml"}
        self._key_places: dict[str, str] = {}

    def section(self, path: str, group: Schema) -> Iterator[str]:
        below = []
        repeated = defaultdict(list)
        for key, field in group["properties"].items():
            description = " ".join(field.get("description", "").split())
            for suffix, name in _groups_in(field):
                if name not in self._group_places:
                    self._group_places[name] = f"{path}.{key}{suffix}".lstrip(".")
                    below.append(name)
                elif not self._group_places[name].endswith(key) or not description:
                    description += f" See `{self._group_places[name]}`."
            line = f"- `{key}`{_values(field, key in group.get('required', ()))}: {description.strip()}".rstrip(": ")
            if self._key_places.setdefault(line, path) != path and path:
                repeated[self._key_places[line]].append(f"`{key}`")
            elif description or not any(_groups_in(field)):
                yield line
        yield from (f"- {', '.join(keys)}: As under `{place}`." for place, keys in repeated.items())
        yield ""
        for name in below:
            yield f"### `{self._group_places[name]}`\n"
            yield from self.section(self._group_places[name], self._groups[name])


def _groups_in(field: Schema, suffix: str = "") -> Iterator[tuple[str, str]]:
    if "$ref" in field:
        yield suffix, field["$ref"].rpartition("/")[2]
    for option in field.get("anyOf", ()):
        yield from _groups_in(option, suffix)
    for member, step in (("additionalProperties", ".NAME"), ("items", "[]")):
        if isinstance(field.get(member), dict):
            yield from _groups_in(field[member], suffix + step)


def _values(field: Schema, required: bool) -> str:
    options = (field, *field.get("anyOf", ()), field.get("items") or {})
    choices = [choice for option in options for choice in option.get("enum", ())]
    notes = ["/".join(f"`{choice}`" for choice in choices)] if choices else []
    default = field.get("default")
    if required:
        notes.append("required")
    elif not isinstance(default, dict) and default not in (None, "", []):
        notes.append(f"default `{default if isinstance(default, str) else json.dumps(default).removesuffix('.0')}`")
    return f" ({'; '.join(notes)})" if notes else ""


if __name__ == "__main__":
    for file_name, text in generated().items():
        (Path(__file__).parent / file_name).write_text(text, encoding="utf-8")
