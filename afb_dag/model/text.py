"""Users' bytes as text."""

import json

_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def decode(data: bytes) -> str:
    """Unicode, in which a byte that is no UTF-8 is Windows-1252. A statistical guess can garble valid UTF-8."""
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    return text if text.isascii() else text.translate(_WINDOWS_1252)
