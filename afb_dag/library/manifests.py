"""Reads item.yaml and library.yaml, and reports what is wrong in them by file and line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from afb_dag.library.items import Layer
from afb_dag.library.keys import KeyReader
from afb_dag.library.text import read_text
from afb_dag.model.errors import InputError

Model = TypeVar("Model", bound=BaseModel)
MAX_BYTES = 1_000_000


def read_layer(root: str, file: str, model: type[BaseModel]) -> Layer:
    """The keys of a YAML file. Their values are checked later, once all layers are merged."""
    text = read_text(Path(root, file), file, MAX_BYTES)
    try:
        document = YAML().load(text)
    except (YAMLError, ValueError, RecursionError) as error:
        raise _syntax_error(file, text, error) from error
    if document is not None and not isinstance(document, dict):
        raise InputError(
            "bad_yaml", f"{file} holds no keys.", "Write one `key: value` a line, with a space after the colon."
        )
    reader = KeyReader(file)
    try:
        return Layer(file, reader.read(document, model) or {}, reader.lines)
    except RecursionError as error:
        raise InputError("bad_yaml", f"{file} refers to itself.", "Remove the alias.") from error


def validate(model: type[Model], values: dict[str, Any], layers: Sequence[Layer]) -> Model:
    """`layers` are where the values came from, the strongest last."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A union reports a fault for each alternative; the deepest is the one that the user meant.
        errors = error.errors()
        fault = max((e for e in errors if e["loc"][:1] == errors[0]["loc"][:1]), key=lambda e: len(e["loc"]))
        path = _typed_path(values, fault["loc"])
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if fault["type"] == "missing":
            reason = (
                f"`{fault['loc'][-1]}` is missing" if isinstance(fault["loc"][-1], str) else "it needs more numbers"
            )
        elif not isinstance(fault["input"], dict | list):
            reason += f", but it is `{str(fault['input'])[:60]}`"
        raise InputError(
            "bad_value",
            f"{place_of(path, layers)}: `{'.'.join(path)}` is wrong: {reason}.",
            "Write numbers with a decimal point and no unit; the key names the unit."
            if fault["type"] == "float_parsing"
            else "Correct it.",
        ) from error


def place_of(path: Sequence[str], layers: Sequence[Layer]) -> str:
    for length in range(len(path), 0, -1):
        for layer in reversed(layers):
            if line := layer.lines.get(".".join(path[:length])):
                return f"{layer.file}, line {line}"
    return layers[-1].file


def _typed_path(values: Any, location: Sequence[Any]) -> list[str]:
    """The location without the names that pydantic adds for the alternatives of a union."""
    path = []
    for step in location:
        if (isinstance(values, dict) and step in values) or (isinstance(values, list) and step in range(len(values))):
            values = values[step]
            path.append(str(step))
    return path


def _syntax_error(file: str, text: str, error: Exception) -> InputError:
    mark = getattr(error, "problem_mark", None)
    problem = " ".join(str(getattr(error, "problem", None) or error).split())[:160]
    remedy = "Indent with spaces, not tabs." if "\t" in text else "Check the indentation, colons and quotes there."
    return InputError(
        "bad_yaml", f"{file}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {problem}.", remedy
    )
