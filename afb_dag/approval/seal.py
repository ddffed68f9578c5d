"""The list of a package's checksums, which also states the version of the package format."""

import json
from collections.abc import Mapping
from pathlib import Path

from afb_dag.model.digests import sha256
from afb_dag.model.errors import InputError
from afb_dag.model.files import file_sha256
from afb_dag.model.findings import Finding
from afb_dag.model.package_format import PACKAGE_FORMAT
from afb_dag.model.plain import to_json

CHECKSUMS = "evidence/checksums.json"
RESTORE = "Take a fresh copy of the package from its build."


def checksum_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The file to add to a package that holds exactly `files`."""
    checksums = {path: sha256(content) for path, content in files.items()}
    return {CHECKSUMS: to_json({"format_version": PACKAGE_FORMAT, "sha256": checksums})}


def check_seal(package: Path) -> list[Finding]:
    """A finding for each file that was changed, added or removed since the list was written."""
    _, listed = _read_list(package)
    present = {
        path.relative_to(package).as_posix(): path
        for path in package.rglob("*")
        if path.is_symlink() or not path.is_dir()
    }
    findings = []
    for name in sorted((listed.keys() | present.keys()) - {CHECKSUMS}):
        if name not in present or not present[name].is_file():
            code = "file_missing"
            problem = "is missing"
        elif name not in listed:
            code = "file_added"
            problem = "is not in the checksum list"
        elif file_sha256(present[name]) != listed[name]:
            code = "file_changed"
            problem = "differs from its checksum"
        else:
            continue
        findings.append(Finding(code, "error", f"{name} {problem}.", RESTORE, place=name))
    return findings


def package_format(package: Path) -> int:
    return _read_list(package)[0]


def _read_list(package: Path) -> tuple[int, dict[str, str]]:
    if not (package / CHECKSUMS).is_file():
        raise InputError(
            "not_a_package",
            f"{package} has no {CHECKSUMS}.",
            "Name one item's folder, such as build/released/NAME. If this is one, the file was removed.",
        )
    try:
        document = json.loads((package / CHECKSUMS).read_bytes())
        version = document["format_version"]
        listed = dict(document["sha256"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError("checksums_unreadable", f"{CHECKSUMS} is damaged.", RESTORE) from error
    if version not in range(1, PACKAGE_FORMAT + 1):
        raise InputError(
            "package_format",
            f"The package has format version {version}, and this afb reads none after {PACKAGE_FORMAT}.",
            "Verify it with the version of afb that built it.",
        )
    return int(version), listed
