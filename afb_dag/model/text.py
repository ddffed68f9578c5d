"""Users' bytes as text."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    """By the byte order mark, or else the first encoding that fits. A statistical guess can garble valid UTF-8."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
