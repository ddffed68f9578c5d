"""Reads the text of a manifest or a sheet."""

from pathlib import Path

from afb_dag.model.errors import InputError
from afb_dag.model.text import decode


def read_text(path: Path, shown_as: str, max_bytes: int) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError("manifest_too_large", f"{shown_as} is over {max_bytes / 1e6:g} MB.", "Shorten it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError("missing_file", f"{shown_as} cannot be read: {error.strerror}.", "Restore it.") from error
    text = decode(data)
    if "\0" in text:
        raise InputError("not_text", f"{shown_as} is not a text file.", "Save it as plain text in UTF-8.")
    return text
