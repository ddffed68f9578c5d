"""Reads the text of a manifest or a sheet."""

from pathlib import Path

from charset_normalizer import from_bytes

from afb_dag.model.errors import InputError


def read_text(path: Path, shown_as: str, max_bytes: int) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError("manifest_too_large", f"{shown_as} is over {max_bytes / 1e6:g} MB.", "Shorten it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError("missing_file", f"{shown_as} cannot be read: {error.strerror}.", "Restore it.") from error
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise InputError("not_text", f"{shown_as} is not a text file.", "Save it as plain text in UTF-8.")
    return str(text)
