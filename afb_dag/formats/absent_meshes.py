"""Meshes that a URDF, SDFormat or MJCF file names, and that are not there. They block unless the user waives them."""

import json
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from afb_dag.model.errors import InputError
from afb_dag.model.findings import Finding
from afb_dag.model.names import folded
from afb_dag.model.scene import Scene

_ABSENT = "mesh_absent"


def absent_mesh(name: str, error: InputError) -> Finding:
    """What a reader notes in place of the mesh, so that it can go on and find the others that are missing."""
    if error.finding.code != "missing_file":
        raise error
    return replace(error.finding, code=_ABSENT, place=name)


def without_absent_meshes(scene: Scene, waived: Sequence[str] | None) -> Scene:
    """Raises for a mesh that no pattern matches, by its whole name or its file name. A bare file can waive none."""
    absent = [finding for finding in scene.findings if finding.code == _ABSENT]
    if waived is None:
        if absent:
            raise InputError("missing_file", absent[0].message, absent[0].remedy)
        return scene
    if needed := [finding for finding in absent if not any(_matches(finding.place, each) for each in waived)]:
        names = json.dumps([*waived, *dict.fromkeys(_file_name(each.place) for each in needed)], ensure_ascii=False)
        more = f" {len(needed) - 1} more are missing too." if len(needed) > 1 else ""
        remedy = f"{needed[0].remedy} To leave out what is missing, add `absent_meshes: {names}` to item.yaml."
        raise InputError("missing_file", needed[0].message + more, remedy)
    others = [finding for finding in scene.findings if finding.code != _ABSENT]
    notes = [
        Finding("mesh_left_out", "warning", f"The mesh {name} does not exist, and `absent_meshes` leaves it out.")
        for name in dict.fromkeys(finding.place for finding in absent)
    ]
    return replace(scene, findings=(*others, *notes))


def _file_name(name: str) -> str:
    return posixpath.basename(name.replace("\\", "/"))


def _matches(name: str, pattern: str) -> bool:
    spellings = (folded(name), folded(_file_name(name)))
    return folded(pattern) in spellings or any(fnmatchcase(spelling, folded(pattern)) for spelling in spellings)
