"""Matches the keys that users typed to those of the settings models."""

import re
import types
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel

from afb_dag.model.errors import InputError
from afb_dag.model.names import nearest_names

_MAX_VALUES = 100_000
"""Far more than a manifest holds, and far fewer than nested YAML aliases can stand for."""


def spelling(key: object) -> str:
    """`Up axis`, `up-axis` and `UP_AXIS` are one key, and `Mass (kg)` is `mass_kg`."""
    return re.sub(r"[\W_]+", "_", str(key).lower().replace("³", "3")).strip("_")


def unknown_key(place: str, key: object, valid: Iterable[str], what: str = "key", advice: str = "") -> InputError:
    nearest = nearest_names(spelling(key), valid, 1)
    remedy = f"The nearest valid {what} is `{nearest[0]}`." if nearest else "Remove it."
    return InputError("unknown_key", f"{place}: unknown {what} `{key}`.", remedy + advice)


@cache
def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The types that an annotation allows, without unions and `Annotated`."""
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, types.UnionType):
        return tuple(option for member in get_args(annotation) for option in alternatives(member))
    return (annotation,)


def nested_model(annotation: Any) -> type[BaseModel] | None:
    models = (kind for kind in alternatives(annotation) if isinstance(kind, type) and issubclass(kind, BaseModel))
    return next(models, None)


@cache
def _annotations(model: type[BaseModel]) -> dict[str, Any]:
    """By the key that users type, which is an alias where Python reserves the word."""
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def leaves(model: type[BaseModel], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The path and annotation of every key that holds no further keys."""
    for name, field in model.model_fields.items():
        if nested := nested_model(field.annotation):
            yield from leaves(nested, (*path, name))
        else:
            yield (*path, name), field.annotation


class KeyReader:
    """Turns parsed YAML into plain values under the models' own keys, and notes the line of each. Blanks go."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._count = 0
        self.lines: dict[str, int] = {}

    def read(self, node: Any, annotation: Any, path: str = "") -> Any:
        self._count += 1
        if self._count > _MAX_VALUES:
            raise InputError("manifest_too_large", f"{self._file} holds over {_MAX_VALUES:,} values.", "Shorten it.")
        if isinstance(node, dict):
            return self._read_mapping(node, annotation, path)
        if isinstance(node, list):
            member = _member(annotation, tuple, 0)
            return [self.read(value, member, f"{path}{index}.") for index, value in enumerate(node)]
        if node is None or isinstance(node, bool):
            return node
        kind = next((kind for kind in (int, float) if isinstance(node, kind)), str)
        return kind(node)

    def _read_mapping(self, node: Any, annotation: Any, path: str) -> dict[str, Any]:
        model = nested_model(annotation) or nested_model(_member(annotation, tuple, 0))
        values: dict[str, Any] = {}
        for typed, value in node.items():
            # A key that comes from a YAML merge has no line of its own.
            line = (node.lc.data or {}).get(typed, [node.lc.line])[0] + 1
            key = spelling(typed) if model else str(typed)
            place = f"{self._file}, line {line}"
            if model and key not in _annotations(model):
                raise unknown_key(place, typed, _annotations(model))
            if key in values:
                raise InputError("repeated_key", f"{place}: `{key}` is given twice.", "Keep one of them.")
            self.lines[path + key] = line
            inner = _annotations(model)[key] if model else _member(annotation, dict, 1)
            if value is not None:
                values[key] = self.read(value, inner, f"{path}{key}.")
            elif not model and nested_model(inner):
                values[key] = {}
        return values


def _member(annotation: Any, container: type, position: int) -> Any:
    return next((get_args(kind)[position] for kind in alternatives(annotation) if get_origin(kind) is container), Any)
