"""Records as plain JSON, for evidence files and signed claims."""

import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any


def to_plain(value: object) -> Any:
    """Nested dicts, lists and scalars. Infinities and NaN, which JSON lacks, become their names.

    A record is written field by field, unless it has a method `published` that gives another form.
    """
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(float(value))
    if value is None or isinstance(value, str | int):
        return value
    if hasattr(value, "published"):
        return to_plain(value.published())
    if dataclasses.is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): to_plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(member) for member in value]
    if hasattr(value, "model_dump"):
        return to_plain(value.model_dump(mode="json", exclude_none=True))
    if hasattr(value, "tolist"):
        return to_plain(value.tolist())
    raise TypeError(f"{type(value).__name__} has no JSON form")


def to_json(value: object) -> bytes:
    """Indented JSON with sorted keys: the same bytes for the same value, and readable in a diff."""
    return (json.dumps(to_plain(value), indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()
