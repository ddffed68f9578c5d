"""Writing a file so that nobody sees it half written."""

import os
from pathlib import Path

TEMPORARY_SUFFIX = ".afb-part"


def write_atomic(path: str | Path, data: bytes) -> None:
    """A reader, or a build after a crash, finds the old content or the new and never a mixture."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = Path(os.path.dirname(path), f".{os.urandom(8).hex()}{TEMPORARY_SUFFIX}")
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    except OSError:
        temporary.unlink(missing_ok=True)
        raise
