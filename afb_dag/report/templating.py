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


def render(template: str, **values: object) -> bytes:
    return _templates().get_template(template).render(values).encode()


def script(name: str, value: object) -> bytes:
    """A page on disk may load a script, but may fetch nothing."""
    return f"window.afb_{name} = JSON.parse({json.dumps(json.dumps(to_plain(value), separators=(',', ':')))});".encode()


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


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
        "prose": _prose,
        "shell": shlex.quote,
        "words": lambda key: key.replace("_", " "),
    }
    return environment
