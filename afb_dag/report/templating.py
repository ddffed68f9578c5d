"""Renders templates and data scripts. Whatever users wrote stays text in both."""

import json
import re
import shlex
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from afb_dag.model.plain import to_plain

FOLDER = Path(__file__).parent
_UNITS = {
    "kg_m2": "kg m²",
    "kg_m3": "kg/m³",
    "m_s2": "m/s²",
    "mm_s": "mm/s",
    "m_s": "m/s",
    "rad_s": "rad/s",
    "deg_s": "°/s",
    "n_m": "N m",
    "nm": "N m",
    "m2": "m²",
    "m3": "m³",
    "deg": "°",
    "n": "N",
    "j": "J",
    **{"percent": "%"} | {unit: unit for unit in ("kg", "g", "mm", "m", "ms", "s", "rad", "px")},
}
"""By the end of a field's name. A compound one comes before its own last part."""


def render(template: str, **values: object) -> bytes:
    return _templates().get_template(template).render(values).encode()


def script(name: str, value: object) -> bytes:
    """A page on disk may load a script, but may fetch nothing."""
    return f"window.afb_{name} = JSON.parse({json.dumps(json.dumps(to_plain(value), separators=(',', ':')))});".encode()


def sections() -> list[str]:
    return [f"sections/{path.name}" for path in sorted((FOLDER / "templates" / "sections").glob("*.html"))]


def _label(key: str) -> str:
    """A field's name as words, with the unit that ends it in brackets."""
    suffix = next((suffix for suffix in _UNITS if key.endswith(f"_{suffix}")), None)
    words = (key.removesuffix(f"_{suffix}") if suffix else key).replace("_", " ")
    return f"{words} ({_UNITS[suffix]})" if suffix else words


def _shown(value: object, digits: int = 4) -> str:
    if isinstance(value, list):
        return f"({', '.join(_shown(member, digits) for member in value)})"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def _prose(text: str) -> Markup:
    """A message, with what stands between backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "shown": _shown,
        "label": _label,
        "prose": _prose,
        "shell": shlex.quote,
        "words": lambda key: key.replace("_", " "),
    }
    return environment
