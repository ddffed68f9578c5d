"""The `mate_paths` asset."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.geometry.meshes import concatenate, transform_mesh
from afb_dag.model.findings import Finding
from afb_dag.model.mates import MatedSurface, MatePath
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.mates import Mates, MateSettings
from afb_dag.model.solids import RepairedMesh
from afb_dag.model.wording import point_text


@dataclass(frozen=True)
class SweptMate:
    """The seat in the other item's frame. There is no clearance where nothing is beside the item on its way."""

    socket: str
    socket_geometry_checksums: Mapping[str, str]
    position_m: list[float]
    quaternion_wxyz: list[float]
    out: list[float]
    pitch_mm: float | None
    travel_mm: float
    clearance_mm: float | None
    clearance_from_mm: float
    has_stop: bool


def mate_paths(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    socket_scenes: Mapping[str, Scene],
    socket_meshes: Mapping[str, Mapping[str, RepairedMesh]],
    *,
    mated_name: str,
    mates: Mates,
) -> Result[tuple[MatePath, ...]]:
    """For each mate, the seat and the true clearance, from sweeping the visual surfaces along the way out."""
    if not mates:
        return Result(())
    from afb_dag.physics.mating.sweep import sweep_mate  # Most items have no mate, and then need no libigl here.

    plug = _surface(mated_name, source_geometry, repaired_mesh)
    paths = []
    findings = []
    for mate in mates:
        other = mate.with_
        if other not in socket_meshes:
            message = f"The item '{other}', which this one mates with, has no geometry that builds."
            findings.append(Finding("mate_unusable", "error", message, f"See `afb explain {other}`.", place=other))
            continue
        swept = sweep_mate(plug, _surface(other, socket_scenes[other], socket_meshes[other]), mate)
        if isinstance(swept, MatePath):
            paths.append(swept)
            findings += _raised(swept, mate)
        elif swept is None:
            message = f"Nothing of '{other}' is under or beside this item at its seat, so the two do not mate."
            remedy = "Check the mate's `position_m` and `out`, and the units of both items."
            findings.append(Finding("mate_apart", "error", message, remedy, place=other))
        else:
            findings.append(_interference(other, swept.depth_m, swept.point_m, swept.travel_m, swept.free_from_m))
    evidence = [_evidence(path, socket_meshes[path.socket.item]) for path in paths]
    clearances = [one.clearance_mm for one in evidence if one.clearance_mm is not None]
    figures = {"mate_clearance_mm": min(clearances)} if clearances else {}
    return Result(tuple(paths), tuple(findings), figures, {"mates": evidence})


def _surface(item: str, scene: Scene, meshes: Mapping[str, RepairedMesh]) -> MatedSurface:
    frames = {body.name: body.item_from_body for body in scene.bodies if body.name in meshes}
    return MatedSurface(item, concatenate(transform_mesh(frames[body], meshes[body].source) for body in frames), frames)


def _evidence(path: MatePath, socket_meshes: Mapping[str, RepairedMesh]) -> SweptMate:
    return SweptMate(
        path.socket.item,
        {body: mesh.geometry_checksum for body, mesh in socket_meshes.items()},
        path.socket_from_plug[:3, 3].tolist(),
        quaternion_from_rotation(path.socket_from_plug[:3, :3]).tolist(),
        path.socket_from_way[:3, 2].tolist(),
        1e3 * path.pitch_m or None,
        1e3 * path.travel_m,
        1e3 * path.clearance_m if path.is_guided else None,
        1e3 * path.slack_m,
        path.stops,
    )


def _raised(path: MatePath, mate: MateSettings) -> list[Finding]:
    if mate.position_m == "lowest" or (raised_m := math.dist(path.socket_from_plug[:3, 3], mate.position_m)) < 1e-6:
        return []
    other = path.socket.item
    message = f"The thread of '{other}' ends {1e3 * raised_m:.3g} mm before this item is where its file has it."
    return [Finding("mate_seat_raised", "warning", message, "State `position_m: lowest` to accept it.", place=other)]


def _interference(other: str, depth_m: float, point_m: tuple[float, ...], travel_m: float, free_m: float) -> Finding:
    depth = f"{1e3 * depth_m:.3g} mm"
    what = f"interferes with '{other}' by {depth}" if depth_m else f"touches '{other}' without any clearance"
    when = f"{1e3 * travel_m:.3g} mm from its seat" if travel_m else "at its seat"
    message = f"The surface {what} at {point_text(point_m)}, {when}. The way is free from {1e3 * free_m:.3g} mm on."
    remedy = "Correct the mate's seat or `out`, or use `position_m: lowest`. Rigid bodies cannot make a press fit."
    return Finding("mate_interference", "error", message, remedy, "a clearance", depth, point_text(point_m)).at(
        None, point_m
    )
