"""Checksums of bytes and of plain values."""

import hashlib
import json


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(*values: object) -> str:
    """The checksum of JSON values. The order of a mapping counts, since it can shape a result."""
    return sha256(json.dumps(values, separators=(",", ":")).encode())
