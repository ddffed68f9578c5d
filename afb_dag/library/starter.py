"""The files that start a library."""

import csv
import io
import os
from pathlib import Path

from afb_dag.formats.absent_meshes import without_absent_meshes
from afb_dag.formats.conversion import scene_bounds
from afb_dag.formats.reading import read_file
from afb_dag.formats.references import LibraryFolder
from afb_dag.formats.screening import screened
from afb_dag.formats.sizes import LIKELY_UNITS, sides_text, sizes_by_unit
from afb_dag.library.discovery import Discovery
from afb_dag.library.scan import top_level_file
from afb_dag.library.schema import schema_text
from afb_dag.model.errors import AfbError, UsageError
from afb_dag.model.files import file_sha256

_LIBRARY = """\
# yaml-language-server: $schema=.schemas/library.json
# Everything here is optional. An item's own item.yaml, and its row in items.csv, win over these defaults.
defaults:
  # unit: mm                     # for files that declare none, such as OBJ, STL and PLY
  # up_axis: Z                   # likewise
  # material: abs                # a prior for density and friction
  # collider: {tolerance_mm: 2}  # by default, 2% of each body's longest side
"""
_ITEM = """\
# yaml-language-server: $schema=../.schemas/item.json
source: bracket.obj
unit: mm
up_axis: Z
material: aluminium
notes: An example made by afb init. Delete its folder once you have items of your own.
# To release it, weigh it, keep a note or photo of the reading beside this file, and run `afb approve`:
# mass: {kg: 0.045, uncertainty_kg: 0.001, method: measured, evidence: [scale.txt]}
"""
_KEY_COLUMNS = ("name", "source", "unit", "up_axis", "longest_side_mm", "mass_kg", "material")
_DECLARED = "# size as the file declares it"
_IN_UNIT = "# size if the unit is "
_PROFILE_MM = ((0, 0), (60, 0), (60, 6), (6, 6), (6, 40), (0, 40))
_WIDTH_MM = 30


def start_library(folder: Path) -> dict[str, str]:
    """Writes what is missing, and returns the purpose of each new file by its name."""
    root = os.path.realpath(folder)
    written = {}

    def write(name: str, text: str, purpose: str = "") -> None:
        path = Path(root, name)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="")
            written.update({name: purpose} if purpose else {})

    try:
        for manifest in ("item", "library"):
            write(f".schemas/{manifest}.json", schema_text(manifest))
        if not top_level_file(root, "library.yaml", "library.yml"):
            write("library.yaml", _LIBRARY, "defaults for all items")
        items = Discovery(root, {}, file_sha256, {}).run(Path(root, "build"), {}).items.values()
        bare = [(item.name, item.source) for item in items if not item.folder and item.source]
        if bare and not top_level_file(root, "items.csv"):
            purpose = "a row for each file, with its size under each likely unit; fill in unit and up_axis"
            write("items.csv", _sheet(root, bare), purpose)
        if not items:
            write("bracket/bracket.obj", _bracket())
            write("bracket/item.yaml", _ITEM, "an example item")
    except OSError as error:
        raise UsageError("bad_out", f"{folder} cannot be written: {error.strerror}.", "Name another folder.") from error
    return written


def _sheet(root: str, items: list[tuple[str, str]]) -> str:
    """A name that a spreadsheet would take for a formula is left blank, and so comes from the file."""
    text = io.StringIO()
    sheet = csv.DictWriter(text, [*_KEY_COLUMNS, _DECLARED, *(_IN_UNIT + unit for unit in LIKELY_UNITS)])
    sheet.writeheader()
    library = LibraryFolder(root)
    for name, source in items:
        is_safe = source[0].isalnum() and name[0].isalnum()
        row = {"name": name, "source": source} if is_safe else {"source": f"./{source}"}
        sheet.writerow(row | _size_cells(Path(root, source), library))
    return f"\ufeff{text.getvalue()}"


def _size_cells(path: Path, library: LibraryFolder) -> dict[str, str]:
    """A file that cannot be read whole gets none, and the build says why."""
    try:
        reading = read_file(path, library.files_beside(path))
        bounds = scene_bounds(screened(without_absent_meshes(reading.scene, None)))
    except AfbError:
        return {}
    size = bounds[1] - bounds[0]
    cells = {_IN_UNIT + unit: sides for unit, sides in sizes_by_unit(size).items()}
    if reading.metres_per_unit and "unit" not in reading.unstated:
        cells[_DECLARED] = sides_text(size * reading.metres_per_unit)
    return cells


def _bracket() -> str:
    """An angle bracket: an L-shaped prism."""
    count = len(_PROFILE_MM)
    corners = range(1, count + 1)
    lines = [f"v {x} {y} {z}" for y in (0, _WIDTH_MM) for x, z in _PROFILE_MM]
    faces = [[*corners], [count + corner for corner in reversed(corners)]]
    faces += [[corner, count + corner, count + corner % count + 1, corner % count + 1] for corner in corners]
    return "\n".join([*lines, *(f"f {' '.join(map(str, face))}" for face in faces), ""])
