"""Adds a library's first reviewer to the text of its library.yaml, and leaves every other character as it is."""

import json
import re

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from afb_dag.model.errors import UsageError

_EMPTY_KEY = re.compile(r"^reviewers *:(?: +(?:\[ *\]|null|~))?( +#[^\r\n]*)? *(?=\r?$)", re.MULTILINE)


def reviewer_lines(name: str, public: str) -> list[str]:
    """The entry to put under `reviewers`."""
    return [f"  - name: {json.dumps(name, ensure_ascii=False)}", f"    key: {public}"]


def with_first_reviewer(text: str, name: str, public: str) -> str:
    """The text is edited, since loading and dumping it would reflow it, and drop a file of only comments."""
    newline = "\r\n" if "\r\n" in text else "\n"
    entry = newline.join(reviewer_lines(name, public))
    edited, found = _EMPTY_KEY.subn(lambda key: f"reviewers:{key[1] or ''}{newline}{entry}", text, 1)
    if not found:
        edited = f"{text}{newline if text and not text.endswith(newline) else ''}reviewers:{newline}{entry}{newline}"
    try:
        before, after = (YAML(typ="safe", pure=True).load(each) or {} for each in (text, edited))
    except YAMLError:
        before = {}
        after = {}
    if after != {**before, "reviewers": [{"name": name, "key": public}]}:
        raise UsageError(
            "enrolment_failed",
            "library.yaml is laid out so that a reviewer cannot be added without rewriting it.",
            f"Add this yourself, and approve again:\nreviewers:\n{entry}",
        )
    return edited
