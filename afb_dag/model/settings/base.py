"""What all settings share."""

import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Settings(BaseModel):
    """Frozen, with no unknown key. A field's docstring is its description in the JSON Schema."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return () if value is None else (value,) if isinstance(value, str) else value


OneOrMore = BeforeValidator(_listed)
"""Annotates a list of words, so that users may type a single one bare."""
AnyCase = BeforeValidator(_lower)
"""Annotates a choice among lower-case words, so that users may type it in any case."""
MaterialName = Annotated[str, AfterValidator(lambda name: unicodedata.normalize("NFC", name))]
"""An accent may be one character or two, as in text that is pasted from a file name on macOS."""
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Vector = tuple[float, float, float]
