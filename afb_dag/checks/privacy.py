"""Takes the folders of the author's machine out of the findings that a package publishes."""

import re

from afb_dag.model.findings import Finding

_START = r"(?<![\w.:/\\-])"
_PERSONAL_ROOT = (
    r"(?:file:/*)?(?:[A-Za-z]:[\\/]+|\\\\|~\w*/|(?:\.\.[\\/]+)+"
    r"|/+(?:home|Users|root|mnt|media|Volumes|tmp|var|opt|srv)/)"
)
"""What no prim of a stage begins with, so that it is a file's path whatever follows."""
_ANY_ROOT = r"(?:\w+:)?[\\/]+"
_EXTENSION = r"\.[A-Za-z3]\w{1,5}"
_FOLDERS = rf"(?:(?:(?!{_EXTENSION}[,;:'`\"]? |\. [A-Z]\w* [a-z]|[,;] \S*/)[^\\/\n])*[\\/]+)*"
"""A folder's name may hold spaces and punctuation, but not the end of a file's name, a sentence or a list's entry."""
_FILE_NAME = rf"(?=(?:(?!\. )[^\\/\n])*{_EXTENSION}(?![\w/\\]|:\w))"
_PRIVATE_FOLDERS = re.compile(rf"{_START}(?:{_PERSONAL_ROOT}{_FOLDERS}|{_ANY_ROOT}{_FOLDERS}{_FILE_NAME})")


def without_folders(text: str) -> str:
    """Each path that is absolute, or that climbs out of its folder, becomes the bare name of its file."""
    return _PRIVATE_FOLDERS.sub("", text)


def published_finding(finding: Finding) -> Finding:
    """A source may quote any path of its author's. The terminal keeps it, as it helps to find the file."""
    texts = (finding.message, finding.remedy, finding.expected, finding.actual, finding.place)
    return Finding(finding.code, finding.severity, *map(without_folders, texts))
