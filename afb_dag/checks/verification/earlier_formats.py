"""How the packages of each earlier format differ from what the writers state now.

A change to what the writers state raises `PACKAGE_FORMAT` and adds its undoing here, so earlier packages still verify.
"""

from collections.abc import Callable

from afb_dag.approval.seal import PACKAGE_FORMAT
from afb_dag.checks.verification.claimed import ClaimedItem
from afb_dag.model.names import identifier

PackageFiles = dict[str, bytes]


def _as_format_1(files: PackageFiles, claimed: ClaimedItem) -> PackageFiles:
    """A joint to the world has no `body0`."""
    to_root = f"prepend rel physics:body0 = </{identifier(claimed.item.name)}>".encode()
    return {name: data.replace(to_root, b"") if name.endswith(".usda") else data for name, data in files.items()}


_UNDOINGS: dict[int, Callable[[PackageFiles, ClaimedItem], PackageFiles]] = {1: _as_format_1}
"""For each format, what turns the files of the format after it into its own."""


def as_format(version: int, files: PackageFiles, claimed: ClaimedItem) -> PackageFiles:
    """The files that the writers have just made, as those of a package of that format would be."""
    for earlier in reversed(range(version, PACKAGE_FORMAT)):
        files = _UNDOINGS[earlier](files, claimed)
    return files
