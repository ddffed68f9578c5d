"""A mesh under repair: each change to it is measured, verified and recorded."""

import numpy as np

from afb_dag.geometry.canonical import canonical, checksum, compact
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.triangles import centres, places, spread
from afb_dag.geometry.verify import verify
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.solids import MeshReport, Repair, RepairKind

_PROBED_FACES = 500
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], dtype=np.uint64)


class History:
    """The current `mesh`, its `report`, and the `repairs` that led to it from a canonical source."""

    def __init__(self, source: Mesh) -> None:
        self.mesh, self.report, self.checksum = source, verify(source), checksum(source)
        self.repairs: list[Repair] = []

    def apply(self, kind: RepairKind, summary: str, mesh: Mesh, report: MeshReport | None = None) -> None:
        """Make `mesh` the current one, and record the repair unless it changed no face."""
        mesh = compact(mesh)
        digest = self.checksum if mesh is self.mesh else checksum(canonical(mesh))
        if digest != self.checksum:
            report = report or verify(mesh)
            displacement, points = _difference(self.mesh, mesh, removes=kind == "remove_fragments")
            self.repairs.append(
                Repair(
                    kind=kind,
                    summary=summary,
                    area_before_m2=self.report.area_m2,
                    area_after_m2=report.area_m2,
                    volume_before_m3=self.report.volume_m3,
                    volume_after_m3=report.volume_m3,
                    displacement_m=displacement,
                    checksum_before=self.checksum,
                    checksum_after=digest,
                    points_m=places(points),
                    remaining={defect: found.count for defect, found in report.defects.items()},
                )
            )
        self.mesh, self.report, self.checksum = mesh, report or self.report, digest


def _difference(before: Mesh, after: Mesh, removes: bool) -> tuple[float, Floats]:
    """How far the new surface lies from the old, or removed surface from what is left, and where faces changed."""
    if removes:
        before, after = after, before
    (old, old_turned), (new, new_turned) = _face_keys(before), _face_keys(after)
    changed = ~np.isin(new, old)
    added = np.flatnonzero(changed & ~np.isin(new_turned, old))
    if not len(added):
        return 0.0, np.vstack(
            [centres(after, changed), centres(before, ~np.isin(old, new) & ~np.isin(old_turned, new))]
        )
    corners = after.vertices[after.faces[added]]
    largest = np.argsort(-np.ptp(corners, axis=1).max(axis=1), kind="stable")[:_PROBED_FACES]
    corners = corners[np.union1d(largest, spread(len(added), _PROBED_FACES))]
    probes = np.concatenate([corners, (corners + np.roll(corners, 1, axis=1)) / 2, corners.mean(1, keepdims=True)], 1)
    return float(MeshQueries(before).distance(probes).max()), centres(after, added)


def _face_keys(mesh: Mesh) -> tuple[np.typing.NDArray[np.uint64], np.typing.NDArray[np.uint64]]:
    """A hash of each face's coordinates that ignores which corner comes first, and that of the face turned over."""
    bits = np.ascontiguousarray(mesh.vertices + 0.0).view(np.uint64)
    corners = ((bits ^ (bits >> np.uint64(31))) @ _MIX)[mesh.faces.T]
    mixed = corners ^ (corners >> np.uint64(29))
    return (corners * mixed[[1, 2, 0]]).sum(axis=0), (corners * mixed[[2, 0, 1]]).sum(axis=0)
