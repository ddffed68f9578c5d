"""Reads any of the mesh and CAD formats, each of which holds one rigid body."""

from pathlib import Path

from afb_dag.formats.meshes.dae.reader import read_dae
from afb_dag.formats.meshes.gltf.reader import read_gltf
from afb_dag.formats.meshes.obj import read_obj
from afb_dag.formats.meshes.off import read_off
from afb_dag.formats.meshes.ply.reader import read_ply
from afb_dag.formats.meshes.step.reader import read_step
from afb_dag.formats.meshes.stl import read_stl
from afb_dag.formats.meshes.threemf.reader import read_3mf
from afb_dag.formats.suffixes import MESH_SUFFIXES, UNSUPPORTED
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.scene import Reading

READERS = {
    ".obj": read_obj,
    ".stl": read_stl,
    ".ply": read_ply,
    ".off": read_off,
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".3mf": read_3mf,
    ".dae": read_dae,
    ".step": read_step,
    ".stp": read_step,
}


def read_mesh(path: Path, files: Files) -> Reading:
    """Nothing in the reading, or in an error, depends on the file's name."""
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise InputError(
            "unsupported_format",
            f"Files that end in {suffix or 'no suffix'} are not read.",
            UNSUPPORTED.get(suffix, f"Convert it to one of {', '.join(MESH_SUFFIXES)}."),
        )
    return READERS[suffix](path, files)


def read_mesh_file(path: Path, files: Files) -> Reading:
    """Read a mesh that another source refers to. An error says which mesh it was."""
    found = files.require(path)
    try:
        return read_mesh(found, files)
    except InputError as error:
        fault = error.finding
        raise InputError(fault.code, f"{files.relative(found)}: {fault.message}", fault.remedy) from error
