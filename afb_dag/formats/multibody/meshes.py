"""The mesh files and colours that a URDF or an MJCF names."""

from pathlib import Path

from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface, colour, linear
from afb_dag.model.names import SOLE_BODY
from afb_dag.model.scene import Body, Reading, Scene

_EMPTY = ("no_surface", "empty_source")


class MeshFiles:
    """Reads each mesh file once, and adds what its reader found to `findings`."""

    def __init__(self, files: Files, findings: list[Finding]) -> None:
        self._files = files
        self._findings = findings
        self._readings: dict[Path, Reading] = {}

    def read(self, path: Path, looks: bool) -> Reading:
        """Without `looks`, the file's materials will not be used, so their absence is no finding."""
        # A model of primitives should not pay for importing the mesh readers.
        from afb_dag.formats.meshes.mesh_files import read_mesh_file

        if path not in self._readings:
            try:
                self._readings[path] = read_mesh_file(path, self._files)
            except InputError as error:
                if error.finding.code not in _EMPTY:
                    raise
                self._readings[path] = _without_surface(self._files.relative(path))
        found = self._readings[path].scene.findings
        self._findings += [finding for finding in found if looks or finding.code != "material_missing"]
        return self._readings[path]


def _without_surface(name: str) -> Reading:
    """CAD exporters write an empty mesh for a link that is only a frame."""
    message = f"The mesh {name} is empty, so the link that shows it has no surface from it."
    finding = Finding("mesh_left_out", "warning", message, "If that link is more than a frame, export it again.")
    return Reading(Scene((Body(SOLE_BODY, ()),), findings=(finding,)))


def display_surface(name: str, rgba: Floats) -> Surface:
    """The surface for a colour as URDF and MJCF give it: in sRGB, as their viewers show it."""
    return Surface(name, colour(linear(rgba[:3])), float(rgba[3].clip(0, 1)))
