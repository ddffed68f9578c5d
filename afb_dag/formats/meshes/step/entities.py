"""The entities of a STEP file as text, for what Open CASCADE's conversion to glTF does not hand on."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

_ENTITY = re.compile(r"#(\d+)\s*=\s*(\w*)\s*((?:[^';]++|'[^']*+')*+);")
_STRING = re.compile(r"'((?:[^']|'')*+)'")
_COMMENT = re.compile(r"('[^']*+')|/\*.*?\*/", re.DOTALL)
_STEP_FILE = re.compile(r".+\.(stp|step)", re.IGNORECASE)
_NAMELESS = re.compile(r"\s*(|=>.*|(NAUO)?\d+|NONE|UNKNOWN)\s*", re.IGNORECASE | re.DOTALL)
"""What exporters call an instance that its designer did not name."""
_SHELLS = ("CLOSED_SHELL", "OPEN_SHELL")
_OCCURRENCE = "NEXT_ASSEMBLY_USAGE_OCCURRENCE"
_WITH_DOCUMENTS = "PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS"
_PREFIXES = {"": 1.0, "KILO": 1e3, "DECI": 0.1, "CENTI": 0.01, "MILLI": 1e-3, "MICRO": 1e-6, "NANO": 1e-9}
_UNIT_DEPTH = 4
"""A foot may be given in inches, and those in millimetres. A longer chain is a cycle."""


class StepFile:
    """Entities by number. One that has several types at once has the kind ""."""

    def __init__(self, text: str) -> None:
        self._text = _COMMENT.sub(lambda found: found[1] or "", text) if "/*" in text else text
        self._entities = {int(found[1]): found for found in _ENTITY.finditer(self._text)}
        self._by_kind: dict[str, list[int]] = defaultdict(list)
        for number, found in self._entities.items():
            self._by_kind[found[2].upper()].append(number)

    def length_unit(self) -> float | None:
        """That of the first geometric context, in metres."""
        context = re.search(r"GLOBAL_UNIT_ASSIGNED_CONTEXT\s*\(\s*\(([^)]*)", self._text)
        units = map(int, re.findall(r"#(\d+)", context[1] if context else ""))
        return next((self._metres(unit) for unit in units if "LENGTH_UNIT" in self._whole(unit)), None)

    def external_files(self) -> dict[int, str]:
        """The file that holds the shape of each product definition which only stands in for it."""
        documents = {number: self._references(number)[2:] for number in self._by_kind[_WITH_DOCUMENTS]}
        for number in self._by_kind["APPLIED_DOCUMENT_REFERENCE"]:
            document, *definitions = self._references(number)
            documents |= {definition: [document, *self._equivalents(document)] for definition in definitions}
        named = {definition: next(self._file_names(listed), "") for definition, listed in documents.items()}
        used = {self._child(occurrence) for occurrence in self._by_kind[_OCCURRENCE]}
        return {definition: name for definition, name in named.items() if name and definition in used}

    def hidden_items(self) -> set[int]:
        """The solids and surfaces that are invisible: by their style, their layer or their representation."""
        found = set()
        pending = [item for number in self._by_kind["INVISIBILITY"] for item in self._references(number)]
        while pending:
            if (item := pending.pop()) in found or item not in self._entities:
                continue
            found.add(item)
            kind = self._entities[item][2].upper()
            if kind == "STYLED_ITEM":
                pending += self._references(item)[-1:]
            elif kind == "PRESENTATION_LAYER_ASSIGNMENT" or kind.endswith("SHAPE_REPRESENTATION"):
                pending += self._references(item)
        return {item for item in found if re.search("BREP$|VOIDS$|SURFACE_MODEL$", self._entities[item][2].upper())}

    def face_count(self, without: set[int]) -> int:
        """The faces that the shapes' shells list, whether or not the file defines them."""
        items = {item for number in self._representations() for item in self._references(number)} - without
        shells = {number for kind in _SHELLS for number in self._by_kind[kind]}
        used = shells.intersection(shell for item in items for shell in self._references(item))
        return len({face for shell in used for face in self._references(shell)})

    def prepared(self, hidden: set[int], markers: Mapping[int, str]) -> bytes:
        """The file without the hidden items, and with a name on each instance: a marker, its own or its product's."""
        changed = {}
        for number in self._by_kind[_OCCURRENCE]:
            name = markers.get(self._child(number))
            if name is None and all(map(_NAMELESS.fullmatch, self._strings(number)[1:3])):
                name = self._product_name(self._child(number))
            if name and len(ends := self._references(number)) > 1:
                changed[number] = f"#{number}={_OCCURRENCE}('{number}','{name}','{name}',#{ends[0]},#{ends[1]},$);"
        for number in (each for each in self._representations() if hidden.intersection(self._references(each))):
            *items, context = self._references(number)
            shown = ",".join(f"#{item}" for item in items if item not in hidden)
            changed[number] = f"#{number}={self._entities[number][2]}('',({shown}),#{context});"
        text = _ENTITY.sub(lambda found: changed.get(int(found[1]), found[0]), self._text) if changed else self._text
        return text.encode()

    def _representations(self) -> list[int]:
        return [
            each for kind, found in self._by_kind.items() if kind.endswith("SHAPE_REPRESENTATION") for each in found
        ]

    def _whole(self, number: int) -> str:
        return re.sub(r"\s", "", self._entities[number][0]) if number in self._entities else ""

    def _arguments(self, number: int) -> str:
        return self._entities[number][3] if number in self._entities else ""

    def _references(self, number: int) -> list[int]:
        return [int(found) for found in re.findall(r"#(\d+)", _STRING.sub("", self._arguments(number)))]

    def _strings(self, number: int) -> list[str]:
        """A writer may break a long line anywhere, inside a string too."""
        return [found.replace("\n", "") for found in _STRING.findall(self._arguments(number))]

    def _child(self, occurrence: int) -> int:
        return [*self._references(occurrence), -1, -1][1]

    def _product_name(self, definition: int) -> str:
        formations = self._references(definition)[:1]
        products = [product for formation in formations for product in self._references(formation)[:1]]
        return next((name for product in products for name in self._strings(product)[1::-1] if name.strip()), "")

    def _equivalents(self, document: int) -> list[int]:
        """The files of the product that stands for a managed document."""
        pairs = map(self._references, self._by_kind["DOCUMENT_PRODUCT_EQUIVALENCE"])
        formations = {pair[-1] for pair in pairs if pair[:1] == [document]}
        definitions = map(self._references, self._by_kind[_WITH_DOCUMENTS])
        return [file for each in definitions if formations.intersection(each[:1]) for file in each[2:]]

    def _file_names(self, documents: list[int]) -> Iterator[str]:
        assignments = self._by_kind["APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT"]
        naming = [number for number in assignments if set(documents).intersection(self._references(number))]
        for number in (*naming, *documents):
            yield from (name.replace("''", "'") for name in self._strings(number) if _STEP_FILE.fullmatch(name))

    def _metres(self, unit: int, depth: int = 0) -> float | None:
        if si := re.search(r"SI_UNIT\((?:\$|\.(\w+)\.),\.METRE\.", self._whole(unit)):
            return _PREFIXES.get(si[1] or "")
        based = re.search(r"CONVERSION_BASED_UNIT\('[^']*',#(\d+)", self._whole(unit))
        if based is None or depth == _UNIT_DEPTH:
            return None
        measure = re.search(r"MEASURE\((\d+\.?\d*(?:E[-+]?\d+)?)\),#(\d+)", self._whole(int(based[1])), re.IGNORECASE)
        base = self._metres(int(measure[2]), depth + 1) if measure else None
        return float(measure[1]) * base if measure and base else None
