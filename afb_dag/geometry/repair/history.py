"""A mesh under repair: each change to it is measured, verified and recorded."""

import numpy as np
from numpy.typing import NDArray

from afb_dag.geometry.canonical import canonical, checksum, compact
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.triangles import centres, places, spread
from afb_dag.geometry.verify import verify
from afb_dag.model.arrays import Floats, Ints, Mesh
from afb_dag.model.solids import MeshReport, Repair, RepairKind

_PROBED_FACES = 150
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], dtype=np.uint64)


class History:
    """The current `mesh`, its `report`, and the `repairs` that led to it from a canonical source."""

    def __init__(self, source: Mesh) -> None:
        self.mesh = source
        self.report = verify(source)
        self.checksum = checksum(source)
        self.repairs: tuple[Repair, ...] = ()

    def apply(
        self, kind: RepairKind, summary: str, mesh: Mesh, report: MeshReport | None = None, lost_m: float = 0.0
    ) -> None:
        """Make `mesh` the current one, and record the repair unless it changed no face. See `lost_surface`."""
        mesh = compact(mesh)
        digest = self.checksum if mesh is self.mesh else checksum(canonical(mesh))
        if digest != self.checksum:
            report = report or verify(mesh)
            removed, added, turned = _changed_faces(self.mesh, mesh)
            changes = centres(mesh, np.r_[added, turned]) if len(added) + len(turned) else centres(self.mesh, removed)
            # What welding and uniting add replaces what they remove, so the rest of the old surface is no nearer.
            old = Mesh(self.mesh.vertices, self.mesh.faces[removed]) if kind in ("weld", "unite") else self.mesh
            moved_m = MeshQueries(old).distance(_probes(mesh, added)).max(initial=lost_m)
            self.repairs += (
                Repair(
                    kind=kind,
                    summary=summary,
                    area_before_m2=self.report.area_m2,
                    area_after_m2=report.area_m2,
                    volume_before_m3=self.report.volume_m3,
                    volume_after_m3=report.volume_m3,
                    displacement_m=float(moved_m),
                    checksum_before=self.checksum,
                    checksum_after=digest,
                    points_m=places(changes),
                    remaining={defect: found.count for defect, found in report.defects.items()},
                ),
            )
        self.mesh = mesh
        self.report = report or self.report
        self.checksum = digest


def lost_surface(before: Mesh, solid: Mesh) -> float:
    """How far outside the solid the surface that it replaces reaches, going by a bounded number of faces."""
    return float(MeshQueries(solid).outside_by(_probes(before, _changed_faces(before, solid)[0])).max(initial=0.0))


def lost_faces(before: Mesh, solid: Mesh, limit: float) -> Mesh:
    """Every face that reaches farther than `limit` outside the solid that replaces it."""
    faces = before.faces[_changed_faces(before, solid)[0]]
    points, index = np.unique(_spots(*before.vertices[faces.T]), axis=0, return_inverse=True)
    queries = MeshQueries(solid)
    # Most points lie on the solid, where a winding number is slowest and is not needed.
    beyond = queries.distance(points) > limit
    beyond[beyond] = ~queries.contains(points[beyond])
    outside = beyond[index].reshape(-1, len(faces))
    return compact(Mesh(before.vertices, faces[outside.any(axis=0)]))


def _changed_faces(before: Mesh, after: Mesh) -> tuple[Ints, Ints, Ints]:
    """The faces that only `before` has, those that only `after` has, and those of `after` that were turned over."""
    old, old_turned = _face_keys(before)
    new, new_turned = _face_keys(after)
    gone = _missing(old, new)
    come = _missing(new, old)
    turned = np.isin(new_turned[come], old[gone])
    return gone[~np.isin(old_turned[gone], new[come])], come[~turned], come[turned]


def _missing(keys: NDArray[np.uint64], others: NDArray[np.uint64]) -> Ints:
    """The indices of the keys that are not among the others. `np.isin` takes five times as long."""
    order = np.argsort(keys)
    others = np.sort(others)
    return np.sort(order[others.take(np.searchsorted(others, keys[order]), mode="clip") != keys[order]])


def _probes(mesh: Mesh, faces: Ints) -> Floats:
    """Points on the largest of the faces, and on an even choice of the rest."""
    corners = mesh.vertices[mesh.faces[faces].T]
    largest = np.argsort(-np.ptp(corners, axis=0).max(axis=1), kind="stable")[:_PROBED_FACES]
    return np.unique(_spots(*corners[:, np.union1d(largest, spread(len(faces), _PROBED_FACES))]), axis=0)


def _spots(a: Floats, b: Floats, c: Floats) -> Floats:
    return np.vstack([a, b, c, (a + b) / 2, (b + c) / 2, (c + a) / 2, (a + b + c) / 3])


def _face_keys(mesh: Mesh) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """A hash of each face's coordinates that ignores which corner comes first, and that of the face turned over."""
    bits = np.ascontiguousarray(mesh.vertices + 0.0).view(np.uint64)
    corners = _scramble(_scramble(bits) @ _MIX)[mesh.faces.T]
    mixed = _scramble(corners)
    return (corners * mixed[[1, 2, 0]]).sum(axis=0), (corners * mixed[[2, 0, 1]]).sum(axis=0)


def _scramble(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Spread every bit over the word. Round coordinates differ only in their highest bits."""
    product = (bits ^ (bits >> np.uint64(32))) * _MIX[0]
    return product ^ (product >> np.uint64(29))
