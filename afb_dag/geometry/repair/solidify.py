"""From any triangles to a verified solid, by the least invasive repairs that give one."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from afb_dag.geometry.canonical import canonical, compact
from afb_dag.geometry.cleaning import wind_consistently, without_duplicates
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import concatenate, extent
from afb_dag.geometry.repair.history import History, lost_faces, lost_surface
from afb_dag.geometry.repair.holes import find_holes
from afb_dag.geometry.repair.openings import Verdicts, judge_shells, opens_up_or_sideways
from afb_dag.geometry.repair.rebuild import rebuild
from afb_dag.geometry.repair.separation import separate
from afb_dag.geometry.repair.sheets import thicken
from afb_dag.geometry.repair.union import unite
from afb_dag.geometry.shells import Shells, reverse
from afb_dag.geometry.topology import Edges
from afb_dag.geometry.triangles import longest_side, shape_measures
from afb_dag.geometry.verify import interior_faces
from afb_dag.geometry.welding import weld
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.settings.mesh import RepairSettings
from afb_dag.model.solids import Proposal, RepairedMesh, Solid

# Shares of the longest side.
_SEAMS = (1e-6, 1e-4)
"""Gaps that are welded without approval, the narrower first."""
_CRACK = 2e-3
"""Gaps that are welded as part of filling holes."""
_FOLD = 5e-3
"""How far a fold that is inside out may stand proud of the solid and still be dropped as noise."""
_REBUILT = 0.04
"""How far a rebuild may fall short of the surface, which is a little over its largest cell."""
_SPACE_PROBES = 1000
_ENCLOSED = 0.7
"""The winding number from which loose patches enclose a point, and do not merely stand near it."""
_BULK = 0.15
"""A solid that takes less of its bounding box is walls and bars already."""
_STRAY_PROBES = 10
_STRAY_SHARE = 0.1
"""So many of the enclosed probes, and this share more, may be left empty by caps that are flat."""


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
    source = history.mesh
    before = history.report
    geometry_checksum = history.checksum
    refused = None
    try:
        if not before.bounds_solid and before.count("degenerate_faces") < before.faces:
            _clean(history)
            if not history.report.bounds_solid:
                history = _solid_or_walls(history, settings, np.array(up))
        if history.report.bounds_solid and settings.remove_fragments_below_mm:
            _remove_fragments(history, settings.remove_fragments_below_mm / 1000)
    except _RefusedError as error:
        refused = error.proposal
    sound = history.report.bounds_solid and refused is None
    solid = Solid(canonical(history.mesh) if history.repairs else source) if sound else None
    after = history.report if sound else None
    return RepairedMesh(source, geometry_checksum, solid, (), history.repairs, refused, before, after)


def unrepaired(mesh: Mesh) -> RepairedMesh:
    """Verify a mesh of which no solid is asked."""
    history = History(canonical(mesh))
    return RepairedMesh(history.mesh, history.checksum, None, before=history.report)


def as_it_is(mesh: Mesh) -> RepairedMesh:
    """Verify a mesh of which a solid is welcome, but not worth a repair."""
    verified = unrepaired(mesh)
    if verified.before and verified.before.bounds_solid:
        return replace(verified, solid=Solid(verified.source), after=verified.before)
    return replace(verified, spared=True)


def _solid_or_walls(cleaned: History, settings: RepairSettings, up: Floats) -> History:
    """Shell by shell, a cupboard of loose or two-sided sheets can look like a solid with holes. Then make walls."""
    history = _make_solid(copy(cleaned), settings, up)
    fills = {"fill_holes", "rebuild"} & {done.kind for done in history.repairs}
    if settings.open_shells == "auto" and fills and _fills_a_mouth(history.mesh, cleaned.mesh, up):
        walls = _make_solid(cleaned, settings.model_copy(update={"open_shells": "thicken"}), up)
        return walls if walls.report.bounds_solid else history
    return history


def _fills_a_mouth(solid: Mesh, surface: Mesh, up: Floats) -> bool:
    """Whether the bulk of a solid is space that is open to the outside, among several patches of surface."""
    patches = Shells(separate(surface))
    # Patches that a ring joins are the two sides of one wall.
    if (~patches.closed).sum() < 2 or any(len(set(hole.shells)) > 1 for hole in find_holes(patches)):
        return False
    points = _probes(surface)
    filled = points[MeshQueries(solid).contains(points)]
    return len(filled) > _BULK * len(points) and opens_up_or_sideways(surface, filled, up)


def _probes(mesh: Mesh) -> Floats:
    shares = np.random.default_rng(0).random((_SPACE_PROBES, 3))
    return np.asarray(mesh.vertices.min(axis=0) + extent(mesh.vertices) * shares)


def _make_solid(cleaned: History, settings: RepairSettings, up: Floats) -> History:
    """Repair shell by shell. If that gives no solid, forget it and rebuild the cleaned surface."""
    history = copy(cleaned)
    surface = cleaned.mesh
    enclosing = _close(history, settings, up)
    shells = Shells(history.mesh)
    inverted = shells.inverted()
    if inverted.any():
        summary = f"Turned {_several(inverted.sum(), 'inside-out shell')} outward."
        history.apply("turn_shells", summary, reverse(shells.mesh, inverted[shells.labels]))
    if _holds_enclosed_space(history.mesh, enclosing):
        if not history.report.bounds_solid:
            _unite(history, surface, settings)
        if history.report.bounds_solid:
            return history
    _require(settings, "rebuild")
    _rebuild(cleaned, enclosing)
    return cleaned


def _clean(history: History) -> None:
    """The repairs of single faces and edges, which choose no shape."""
    if history.report.count("degenerate_faces") or history.report.count("duplicate_faces"):
        mesh = history.mesh
        kept = without_duplicates(Mesh(mesh.vertices, mesh.faces[~shape_measures(mesh)[2]]))
        dropped = _several(len(mesh.faces) - len(kept.faces), "degenerate or duplicate face")
        history.apply("drop_faces", f"Dropped {dropped}.", kept)
    if history.report.volume_m3 is None:
        history.apply("weld", "Welded seams and T-junctions.", weld(history.mesh, _SEAMS))
    if history.report.count("inconsistent_edges"):
        history.apply("orient", "Wound neighbouring faces the same way.", wind_consistently(history.mesh))
    if history.report.volume_m3 is None and {"non_manifold_edges", "interior_faces"} <= history.report.defects.keys():
        mesh = history.mesh
        outer = Mesh(mesh.vertices, mesh.faces[~interior_faces(mesh)])
        if Edges(outer.faces).balanced.all():
            history.apply("drop_faces", "Dropped the walls inside the solid.", outer)


def _close(history: History, settings: RepairSettings, up: Floats) -> Mesh:
    """Fill or thicken each open shell. Returns the faces that are meant to enclose something."""
    mesh = history.mesh
    if history.report.volume_m3 is None:
        welded = weld(mesh, [_CRACK])
        mesh = mesh if welded is mesh else wind_consistently(welded)
    cracked = mesh is not history.mesh
    shells = Shells(separate(mesh))
    holes = find_holes(shells)
    verdicts = judge_shells(shells, holes, up)
    if settings.open_shells != "auto":
        walls = ~shells.closed & (settings.open_shells == "thicken")
        verdicts = Verdicts(walls | (verdicts.sheets & ~verdicts.vessels), walls)

    caps = [hole.cap for hole in holes if not verdicts.sheets[hole.shells].any()]
    faces = np.vstack([shells.mesh.faces[~verdicts.sheets[shells.labels]], *caps])
    filled = separate(compact(Mesh(shells.mesh.vertices, faces)))
    sheets = shells.select(verdicts.sheets)
    if caps or cracked:
        _require(settings, "fill_holes")
        work = f"Filled {_several(len(caps), 'hole')}{' and closed cracks' if cracked else ''}."
        history.apply("fill_holes", work if caps else "Closed cracks.", concatenate([filled, sheets]))
    else:
        history.apply("separate", "Parted surfaces that shared an edge.", shells.mesh)
    if len(sheets.faces):
        _thicken(history, filled, sheets, settings)
    return shells.select(~verdicts.vessels)


def _unite(history: History, surface: Mesh, settings: RepairSettings) -> None:
    """Unite the closed shells, unless that would lose some of the source's `surface`."""
    mesh = history.mesh
    limit = _FOLD * longest_side(history.mesh)
    united = unite(mesh)
    lost_m = lost_surface(surface, united[0]) if united else np.inf
    if united and lost_m > limit and Shells(surface).closed.all():
        # A shell that passes through itself can have whole lobes inside out. They are material too.
        lobes = unite(Mesh(mesh.vertices, mesh.faces[:, ::-1]))
        united = unite(concatenate([united[0], lobes[0]])) if lobes else united
        lost_m = lost_surface(surface, united[0]) if united else np.inf
    if united and lost_m > limit:
        # What is still missing encloses nothing, such as a flange that its own cap has cancelled.
        walls = _thicken(history, mesh, separate(lost_faces(surface, united[0], limit / 2)), settings)
        united = unite(concatenate([united[0], walls]))
        lost_m = lost_surface(surface, united[0]) if united else np.inf
    if united and lost_m <= limit:
        history.apply("unite", "United what overlapped or touched, and dropped the buried faces.", *united, lost_m)


def _thicken(history: History, rest: Mesh, sheets: Mesh, settings: RepairSettings) -> Mesh:
    """Replace the current mesh by `rest` and the walls made of `sheets`. Returns the walls."""
    _require(settings, "thicken_sheets")
    thickness_mm = settings.sheet_thickness_mm
    walls = thicken(sheets, None if thickness_mm is None else thickness_mm / 1000)
    history.apply("thicken_sheets", f"Thickened {_several(Shells(sheets).count, 'sheet')}.", concatenate([rest, walls]))
    return walls


def _rebuild(history: History, enclosing: Mesh) -> None:
    """Rebuild the shells that are not closed and outward, or else all of them."""
    surface = history.mesh
    shells = Shells(separate(surface))
    enclosers = Shells(enclosing)
    rebuilt = None
    if 0 < shells.outward.sum() < shells.count:
        rest = rebuild(shells.select(~shells.outward), enclosers.select(~enclosers.outward))
        rebuilt = unite(concatenate([shells.select(shells.outward), rest]))
    if rebuilt is None or lost_surface(surface, rebuilt[0]) > _REBUILT * longest_side(surface):
        rebuilt = unite(rebuild(surface, enclosing))
    if rebuilt is not None:
        lost_m = lost_surface(surface, rebuilt[0])
        history.apply("rebuild", "Rebuilt the surface on a grid, from its winding numbers.", *rebuilt, lost_m)


def _holds_enclosed_space(closed: Mesh, enclosing: Mesh) -> bool:
    """False where loose patches enclose a space between them, which closing each by itself has left empty."""
    if not len(enclosing.faces) or (~Shells(enclosing).closed).sum() < 2:
        return True
    points = _probes(enclosing)
    enclosed = points[np.abs(MeshQueries(enclosing).winding_number(points)) > _ENCLOSED]
    return bool((~MeshQueries(closed).contains(enclosed)).sum() <= _STRAY_PROBES + _STRAY_SHARE * len(enclosed))


def _remove_fragments(history: History, shortest_m: float) -> None:
    shells = Shells(history.mesh)
    small = (shells.sizes < min(shortest_m, shells.sizes.max())) & (shells.volumes > 0)
    if small.any():
        # A cavity goes with the fragment around it.
        on_shell = shells.mesh.vertices[shells.mesh.faces[[members[0] for members in shells.members], 0]]
        kept = shells.select(~small & ~((shells.volumes < 0) & MeshQueries(shells.select(small)).contains(on_shell)))
        summary = f"Removed {_several(small.sum(), 'loose fragment')}."
        history.apply("remove_fragments", summary, kept, lost_m=lost_surface(history.mesh, kept))


def _require(settings: RepairSettings, proposal: Proposal) -> None:
    if not getattr(settings, proposal):
        raise _RefusedError(proposal)


def _several(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
