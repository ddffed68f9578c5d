"""The arguments of a stage's function, put together from records and settings."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, get_type_hints

from afb_dag.engine.graph import RECORD_GROUPS, SETTING_GROUPS


def stage_arguments(
    function: Callable[..., Any], results: Mapping[str, Any], provided: Mapping[str, Any], settings: Mapping[str, Any]
) -> dict[str, Any]:
    """`results` are those of earlier stages, `settings` are plain JSON, and what is `provided` is passed as it is."""
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            plain = {key: settings[key] for key in SETTING_GROUPS[name]} if name in SETTING_GROUPS else settings[name]
            arguments[name] = _adapter(function, name).validate_python(plain)
        elif name in RECORD_GROUPS:
            records = {field: results[asset].record for field, asset in RECORD_GROUPS[name].items()}
            arguments[name] = parameter.annotation(**records)
        else:
            arguments[name] = provided[name] if name in provided else results[name].record
    return arguments


@cache
def _adapter(function: Callable[..., Any], parameter: str) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(get_type_hints(function, include_extras=True)[parameter])
