"""Text as lines of words, held in arrays. The text formats share this, so none of them loops over its numbers."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from afb_dag.formats.faults import malformed
from afb_dag.formats.limits import check_size
from afb_dag.model.arrays import Bools, Floats, Ints
from afb_dag.model.errors import InputError
from afb_dag.model.text import decode

NO_LINES = np.empty(0, dtype=np.int64)
BLOCK = 2**20
"""Bytes or words handled at a time, so that temporary arrays stay small."""
Places = NDArray[np.int32]
"""Byte offsets, which the limit on a file's size keeps within 32 bits."""


def utf8(data: bytes) -> bytes:
    """The text in UTF-8 with Unix line ends."""
    text = decode(data).replace("\ufeff", "").replace("\xa0", " ")
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).encode()


def uncommented(line: str) -> str:
    """On a line that may hold a name, only a lone `#` starts a comment: 3ds Max writes `Material #25`."""
    return re.sub(r"\s#(\s.*)?$", "", line).strip()


class Words:
    """The words of UTF-8 text, numbered from its start. Blank lines and `#` comments hold none.

    Line `i` is one of those with words: it has `counts[i]` of them, from word `firsts[i]` on.
    """

    def __init__(self, text: bytes, first_line: int = 1) -> None:
        check_size(len(text))
        self._text = text
        self._first_line = first_line
        self._edges, breaks, hashes = _scan(np.frombuffer(text, dtype=np.uint8))
        # An edge is where a word starts or ends, so with the gaps between them the words are an Arrow array already.
        self._array = _strings(self._edges, text)
        bounds = np.concatenate([[0], np.searchsorted(self._edges, breaks, side="right") // 2, [len(self._edges) // 2]])
        ends = bounds[1:].copy()
        edge = np.searchsorted(self._edges, hashes)
        starting = self._edges[edge] == hashes
        np.minimum.at(ends, np.searchsorted(breaks, hashes[starting]), edge[starting] // 2)
        filled = ends > bounds[:-1]
        self.firsts: Ints = bounds[:-1][filled]
        self.counts: Ints = ends[filled] - self.firsts

    def keywords(self) -> dict[str, Ints]:
        """The lines that start with each word, in lower case."""
        encoded = self._take(self.firsts).dictionary_encode()
        numbers: dict[str, int] = {}
        folded = [numbers.setdefault(word.lower(), len(numbers)) for word in encoded.dictionary.to_pylist()]
        codes = np.array(folded, dtype=np.min_scalar_type(len(numbers)))[_values(encoded.indices, np.int32)]
        lines = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        return dict(zip(numbers, lines, strict=False))

    def floats(self, words: Ints) -> Floats:
        return self._parse(words, np.float64)

    def integers(self, words: Ints) -> Ints:
        return self._parse(words, np.int64)

    def table(self, lines: Ints, width: int, skip: int = 0) -> Floats:
        """`width` numbers from each line, after its first `skip` words."""
        self.expect(lines, self.counts[lines] >= skip + width, f"needs {width} numbers")
        return self.floats(self.firsts[lines, None] + np.arange(skip, skip + width))

    def slashed(self, words: Ints, fields: int) -> list[tuple[Ints, Bools]]:
        """Words such as `7//2`. Each field has the integers that are there, and which words have one."""
        taken = self._take(words)
        offsets = np.frombuffer(taken.buffers()[1], dtype=np.int32, count=len(words) + 1)
        characters = np.frombuffer(taken.buffers()[2], dtype=np.uint8, count=offsets[-1])
        slashes = np.append(np.flatnonzero(characters == ord("/")), np.full(fields, offsets[-1]))
        first = _first_slashes(slashes[:-fields], offsets)
        start = offsets[:-1]
        found = []
        for field in range(fields):
            end = np.minimum(slashes[first + field], offsets[1:]) if field < fields - 1 else offsets[1:]
            present = end > start
            edges = np.column_stack([start, end] if present.all() else [start[present], end[present]]).ravel()
            texts = _strings(edges.astype(np.int32), taken.buffers()[2]).take(_arrow(np.arange(0, len(edges), 2)))
            found.append((self._numbers(texts, words[present], np.int64), present))
            start = end + 1
        return found

    def keep(self, lines: Ints, counts: Ints) -> None:
        """Forgets all but the first `counts` words of these lines."""
        self.firsts = self.firsts[lines]
        self.counts = counts

    def rest(self, line: int) -> str:
        """What follows a line's keyword, such as a name with spaces."""
        return uncommented(self._line_from(self._edges[2 * self.firsts[line] + 1]))

    def expect(self, lines: Ints, sound: Bools, complaint: str) -> None:
        if not sound.all():
            raise self.fault(int(lines[np.argmin(sound)]), complaint)

    def fault(self, line: int, complaint: str) -> InputError:
        start = self._edges[2 * self.firsts[line]]
        number = self._text.count(b"\n", 0, start) + self._first_line
        quoted = self._line_from(start).strip()[:80]
        return malformed(f"Line {number}, {quoted!r}, {complaint}.", "Correct that line, or export the file again.")

    def _line_from(self, start: int) -> str:
        end = self._text.find(b"\n", start)
        return self._text[start : end if end >= 0 else None].decode()

    def _take(self, words: Ints) -> Any:
        return self._array.take(_arrow(2 * words))

    def _parse(self, words: Ints, dtype: type) -> NDArray[Any]:
        values: NDArray[Any] = np.empty(words.size, dtype=dtype)
        for start in range(0, words.size, BLOCK):
            block = words.ravel()[start : start + BLOCK]
            values[start : start + BLOCK] = self._numbers(self._take(block), block, dtype)
        return values.reshape(words.shape)

    def _numbers(self, texts: Any, words: Ints, dtype: type) -> NDArray[Any]:
        kind = pa.from_numpy_dtype(dtype)
        with suppress(pa.ArrowInvalid):
            return _values(texts.cast(kind), dtype)
        # Arrow does not say where it failed, so bisect.
        low = 0
        high = len(texts)
        while high - low > 1:
            middle = (low + high) // 2
            try:
                texts[low:middle].cast(kind)
                low = middle
            except pa.ArrowInvalid:
                high = middle
        word = texts[low].as_py()[:40]
        hint = " (numbers take a decimal point, and no comma)" if "," in word else ""
        line = int(np.searchsorted(self.firsts, words[low], side="right")) - 1
        raise self.fault(line, f"has {word!r} where {'a whole' if dtype is np.int64 else 'a'} number belongs{hint}")


def plain_numbers(text: bytes, dtype: type, edges: Places | None = None) -> NDArray[Any] | None:
    """The words of a text as numbers, or None if one is not written as a plain number of that type.

    `edges` has each word's start and end, where they are not simply those between spaces.
    """
    edges = _scan(np.frombuffer(text, dtype=np.uint8))[0] if edges is None else edges
    try:
        words = _strings(edges, text).take(_arrow(np.arange(0, len(edges), 2)))
        return _values(words.cast(pa.from_numpy_dtype(dtype)), dtype)
    except pa.ArrowInvalid:
        return None


def _scan(characters: NDArray[np.uint8]) -> tuple[Places, Places, Places]:
    """The places of word edges, of line ends and of `#`."""
    edges, breaks, hashes = ([np.empty(0, dtype=np.int32)] for _ in range(3))
    inside = False
    for start in range(0, len(characters), BLOCK):
        block = characters[start : start + BLOCK]
        solid = block > ord(" ")
        masks = np.diff(solid, prepend=inside), block == ord("\n"), block == ord("#")
        for found, mask in zip((edges, breaks, hashes), masks, strict=True):
            found.append(np.flatnonzero(mask).astype(np.int32) + start)
        inside = solid[-1]
    edges.append(np.full(int(inside), len(characters), dtype=np.int32))
    return np.concatenate(edges), np.concatenate(breaks), np.concatenate(hashes)


def _first_slashes(slashes: Ints, offsets: Places) -> Ints:
    """The place in `slashes` of each word's first. Nearly always all words have equally many, which needs no search."""
    count = len(offsets) - 1
    each, spare = divmod(len(slashes), max(count, 1))
    if (
        each
        and not spare
        and (slashes[::each] >= offsets[:-1]).all()
        and (slashes[each - 1 :: each] < offsets[1:]).all()
    ):
        return np.arange(count) * each
    return np.searchsorted(slashes, offsets[:-1])


# `pa.array` and `to_numpy` import pandas, which takes longer than reading most files; these three only share buffers.
def _arrow(values: Ints) -> Any:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])


def _strings(offsets: Places, text: Any) -> Any:
    buffers = [None, pa.py_buffer(offsets if len(offsets) else np.zeros(1, dtype=np.int32)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), max(len(offsets) - 1, 0), buffers)


def _values(array: Any, dtype: type) -> NDArray[Any]:
    return np.frombuffer(array.buffers()[1], dtype=dtype, count=len(array)) if len(array) else np.empty(0, dtype)
