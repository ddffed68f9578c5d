"""From any triangles to a verified solid, by the least invasive repairs that give one."""

from collections.abc import Sequence

import numpy as np

from afb_dag.geometry.canonical import canonical, compact
from afb_dag.geometry.cleaning import wind_consistently, without_duplicates
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.history import History
from afb_dag.geometry.holes import find_holes
from afb_dag.geometry.meshes import concatenate, extent, sample_surface
from afb_dag.geometry.openings import Verdicts, judge_shells
from afb_dag.geometry.rebuild import rebuild
from afb_dag.geometry.separation import separate
from afb_dag.geometry.sheets import thicken
from afb_dag.geometry.shells import Shells, reverse
from afb_dag.geometry.triangles import longest_side, shape_measures
from afb_dag.geometry.union import unite
from afb_dag.geometry.welding import weld
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.settings.mesh import RepairSettings
from afb_dag.model.solids import Proposal, RepairedMesh, Solid

# Shares of the longest side. Seams close without approval; cracks close as part of filling holes.
_SEAMS = (1e-6, 1e-4)
_CRACK = 2e-3
_LOST = 0.01


class _RefusedError(Exception):
    def __init__(self, proposal: Proposal) -> None:
        self.proposal = proposal


def repair(mesh: Mesh, settings: RepairSettings | None = None, up: Sequence[float] = (0.0, 0.0, 1.0)) -> RepairedMesh:
    """Verify a mesh and repair it. Any export of the same triangles gives the same bytes.

    `up` is the direction, in the mesh's frame, in which a cup would open. The result has no solid if a repair that
    it needs is refused, or if no face has any area.
    """
    settings = settings or RepairSettings()
    history = History(canonical(mesh))
    source, before, geometry_checksum, refused = history.mesh, history.report, history.checksum, None
    try:
        if not before.bounds_solid and before.count("degenerate_faces") < before.faces:
            _make_solid(history, settings, np.array(up))
        if history.report.bounds_solid and settings.remove_fragments_below_mm:
            _remove_fragments(history, settings.remove_fragments_below_mm / 1000)
    except _RefusedError as error:
        refused = error.proposal
    sound = history.report.bounds_solid and refused is None
    solid = Solid(source if not history.repairs else canonical(history.mesh)) if sound else None
    after = history.report if sound else None
    return RepairedMesh(source, geometry_checksum, solid, (), tuple(history.repairs), refused, before, after)


def unrepaired(mesh: Mesh) -> RepairedMesh:
    """Verify a mesh of which no solid is asked."""
    history = History(canonical(mesh))
    return RepairedMesh(history.mesh, history.checksum, None, before=history.report)


def _make_solid(history: History, settings: RepairSettings, up: Floats) -> None:
    _clean(history)
    if history.report.bounds_solid:
        return
    surface = history.mesh
    enclosing = _close(history, settings, up)
    shells = Shells(separate(history.mesh))
    inverted = shells.inverted()
    history.apply(
        "turn_shells",
        f"Turned {_several(inverted.sum(), 'inverted shell')} outward.",
        reverse(shells.mesh, inverted[shells.labels]),
    )
    united = (history.mesh, history.report) if history.report.bounds_solid else unite(history.mesh)
    if united is not None and _is_faithful(united[0], surface, enclosing):
        history.apply("unite", "United what overlapped or touched, and dropped the buried faces.", *united)
        return
    _require(settings, "rebuild")
    rebuilt = unite(rebuild(surface, enclosing))
    if rebuilt is not None:
        history.apply("rebuild", "Rebuilt the surface on a grid, from its winding numbers.", *rebuilt)


def _clean(history: History) -> None:
    """The repairs of single faces and edges, which choose no shape."""
    if history.report.count("degenerate_faces") or history.report.count("duplicate_faces"):
        mesh = history.mesh
        kept = without_duplicates(Mesh(mesh.vertices, mesh.faces[~shape_measures(mesh)[2]]))
        history.apply(
            "drop_faces",
            f"Dropped {_several(len(mesh.faces) - len(kept.faces), 'degenerate or duplicate face')}.",
            kept,
        )
    if history.report.volume_m3 is None:
        mesh = history.mesh
        for share in _SEAMS:
            mesh = weld(mesh, share * longest_side(mesh))
        if mesh is not history.mesh:
            history.apply("weld", "Welded seams and T-junctions.", without_duplicates(mesh))
    if history.report.count("inconsistent_edges"):
        history.apply("orient", "Wound neighbouring faces the same way.", wind_consistently(history.mesh))


def _close(history: History, settings: RepairSettings, up: Floats) -> Mesh:
    """Fill or thicken each open shell. Returns the unrepaired faces that are meant to enclose something."""
    mesh = history.mesh
    if history.report.volume_m3 is None and settings.fill_holes and settings.open_shells != "thicken":
        mesh = wind_consistently(without_duplicates(weld(mesh, _CRACK * longest_side(mesh))))
    shells = Shells(separate(mesh))
    holes = find_holes(shells)
    verdicts = judge_shells(shells, holes, up)
    if settings.open_shells != "auto":
        walls = ~shells.closed & (settings.open_shells == "thicken")
        verdicts = Verdicts(walls | (verdicts.sheets & ~verdicts.vessels), walls)

    caps = [hole.cap for hole in holes if not verdicts.sheets[hole.shells].any()]
    filled = compact(Mesh(shells.mesh.vertices, np.vstack([shells.mesh.faces[~verdicts.sheets[shells.labels]], *caps])))
    sheets = shells.select(verdicts.sheets)
    if caps:
        _require(settings, "fill_holes")
    summary = f"Filled {_several(len(caps), 'hole')}." if caps else "Closed cracks between patches."
    history.apply("fill_holes", summary, concatenate([filled, sheets]))
    if len(sheets.faces):
        _require(settings, "thicken_sheets")
        walls = thicken(sheets, settings.sheet_thickness_mm and settings.sheet_thickness_mm / 1000)
        summary = f"Thickened {_several(verdicts.sheets.sum(), 'sheet')}."
        history.apply("thicken_sheets", summary, concatenate([filled, walls]))
    return shells.select(~verdicts.vessels)


def _is_faithful(solid: Mesh, surface: Mesh, enclosing: Mesh) -> bool:
    """Whether the solid reaches all of the surface, and holds the space that open patches enclose between them."""
    queries = MeshQueries(solid)
    if (queries.outside_by(sample_surface(surface, 1000)[0]) > _LOST * longest_side(surface)).mean() > 0.01:
        return False
    if not len(enclosing.faces) or Shells(enclosing).closed.all():
        return True
    points = enclosing.vertices.min(axis=0) + extent(enclosing.vertices) * np.random.default_rng(0).random((1000, 3))
    enclosed = points[np.abs(MeshQueries(enclosing).winding_number(points)) > 0.8]
    return bool((~queries.contains(enclosed)).sum() <= 10 + 0.1 * len(enclosed))


def _remove_fragments(history: History, shortest_m: float) -> None:
    shells = Shells(history.mesh)
    small = (shells.sizes < min(shortest_m, shells.sizes.max())) & (shells.volumes > 0)
    if small.any():
        # A cavity goes with the fragment around it.
        inner = shells.mesh.vertices[shells.mesh.faces[[members[0] for members in shells.members], 0]]
        gone = small | ((shells.volumes < 0) & MeshQueries(shells.select(small)).contains(inner))
        history.apply("remove_fragments", f"Removed {_several(small.sum(), 'loose fragment')}.", shells.select(~gone))


def _require(settings: RepairSettings, proposal: Proposal) -> None:
    if not getattr(settings, proposal):
        raise _RefusedError(proposal)


def _several(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
