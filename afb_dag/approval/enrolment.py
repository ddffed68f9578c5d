"""The keys that a library trusts, and the enrolment of its first, which leaves the rest of library.yaml as it is."""

import json
import re
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from afb_dag.approval.signing import editing
from afb_dag.library.manifests import MAX_BYTES, read_layer, validate
from afb_dag.library.scan import top_level_file
from afb_dag.library.text import read_text
from afb_dag.model.atomic import write_atomic
from afb_dag.model.errors import UsageError
from afb_dag.model.settings.library import LibraryManifest

_EMPTY_KEY = re.compile(r"^reviewers *:(?: +(?:\[ *\]|null|~))?( +#[^\r\n]*)? *(?=\r?$)", re.MULTILINE)


def trusted_reviewers(root: Path) -> dict[str, str]:
    """The name that goes with each key that the library trusts."""
    path = _library_file(root)
    if not path.exists():
        return {}
    layer = read_layer(str(root), path.name, LibraryManifest)
    manifest = validate(LibraryManifest, {"reviewers": layer.values.get("reviewers") or ()}, [layer])
    return {reviewer.key: reviewer.name for reviewer in manifest.reviewers}


def enrol_first(root: Path, name: str, public: str) -> Path | None:
    """Trust the key and return the file that says so, unless the library trusts somebody by now."""
    path = _library_file(root)
    with editing(path):
        if trusted_reviewers(root):
            return None
        text = read_text(path, path.name, MAX_BYTES) if path.exists() else ""
        write_atomic(path.resolve(), with_first_reviewer(text, name, public).encode())
    return path


def reviewer_lines(name: str, public: str) -> list[str]:
    """The entry to put under `reviewers`."""
    if not name:
        return [f"  - key: {public}"]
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
    reviewer = {"name": name, "key": public} if name else {"key": public}
    if after != {**before, "reviewers": [reviewer]}:
        raise UsageError(
            "enrolment_failed",
            "library.yaml is laid out so that a reviewer cannot be added without rewriting it.",
            f"Add this yourself, and approve again:\nreviewers:\n{entry}",
        )
    return edited


def _library_file(root: Path) -> Path:
    return root / (top_level_file(str(root), "library.yaml", "library.yml") or "library.yaml")
