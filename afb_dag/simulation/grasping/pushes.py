"""Where a push or a pull moves a joint, found by trial in simulation."""

from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.meshes import area_vectors, concatenate, sample_surface
from afb_dag.geometry.render import drawing
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.joints import Joint
from afb_dag.physics.articulation.kinematics import ancestry
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.rig import MujocoRig
from afb_dag.simulation.specimen import Specimen

POINTS = 48
_PRESS_S = 0.06
"""Two short runs for each point keep a map to a fraction of a second."""
_MOVED_M = 0.0005
"""A joint has moved when its farthest point has gone this much farther than it does when left alone."""
_LEAST_SHARE = 0.15
"""Travel under this share of the greatest is shown as none, since it is mostly creep."""
_CAMERA_ASIDE = 0.55
"""The front is seen from about 30 degrees aside, so that lines along its normal show."""
_LINE_SHARE = 0.07
_DOT_PX = 2.5
"""The longest line, as a share of the picture, and the dots: small enough for neighbours not to overlap."""
_RAY_OFFSET = 1e-5
"""A ray starts this share of the size off its face, which it would otherwise hit."""


@dataclass(frozen=True, eq=False)
class PushMap:
    """At each point, with its outward normal: the joint's travel under a push along it and under a pull.

    Travel is in radians or metres, and zero where the joint did not move.
    """

    joint: str
    force_n: float
    points_m: Floats
    normals: Floats
    pushed: Floats
    pulled: Floats


def push_map(specimen: Specimen, joint: Joint, most_force_n: float) -> PushMap:
    chains = ancestry(specimen.physics.scene, specimen.physics.mechanism)
    surfaces = {body: mesh for body, mesh in specimen.assembly.surfaces.items() if joint in chains[body]}
    rig = MujocoRig(specimen, specimen.spec(locked=False, free=False))
    points, normals, owners = _reachable_points(specimen.assembly.surface, list(surfaces.values()))
    bodies = [rig.bodies[body] for body in surfaces]
    reach = 1.0
    if joint.kind == "revolute" and len(points):
        reach = float(np.ptp(points, axis=0).max(initial=1e-3))
    # Enough to overcome the weight and the friction several times over, but never more than the gripper has.
    force = min(
        most_force_n, 3 * GRAVITY * rig.model.body_subtreemass[rig.bodies[joint.child]] + 6 * joint.friction / reach
    )

    def travel(index: int, sign: float) -> float:
        rig.reset()
        rig.run(
            _PRESS_S,
            _PRESS_S,
            lambda: rig.apply(sign * force * normals[index], points[index], body=bodies[owners[index]]),
        )
        return rig.world.position(joint.name)

    travels = np.array([[travel(index, sign) for index in range(len(points))] for sign in (-1.0, 1.0)])
    if len(points):
        travels -= travel(0, 0.0)
        travels[np.abs(travels) < max(_MOVED_M / reach, _LEAST_SHARE * np.abs(travels).max())] = 0.0
    return PushMap(joint.name, force, points, normals, *travels)


def push_picture(surface: Mesh, maps: list[PushMap]) -> bytes:
    """Pushes in one picture and pulls in the other, seen from the side that the most points face.

    A line shows the force, and is longer where the joint moves more: green if it rises, and blue if it falls.
    """
    normals = np.vstack([one.normals for one in maps])
    sides = np.array([[0.0, -1, 0], [1, 0, 0], [0, 1, 0], [-1, 0, 0]])
    side = sides[(normals @ sides.T > 0.5).sum(axis=0).argmax()]
    view = side + _CAMERA_ASIDE * np.cross([0, 0, 1], side) + [0, 0, 0.5]
    camera = drawing.fit_camera(surface.vertices, view)
    queries = MeshQueries(surface)
    images = []
    for action in ("pushed", "pulled"):
        marks = []
        for one in maps:
            travels = getattr(one, action) / (np.abs([one.pushed, one.pulled]).max(initial=0.0) or 1.0)
            seen = queries.first_hit(one.points_m + 1e-3 * camera.width * one.normals, -camera.axes[2])[1] < 0
            ends = one.points_m + _LINE_SHARE * camera.width * np.abs(travels)[:, None] * one.normals
            for colour, chosen in (
                ((0.5, 0.5, 0.5), travels == 0),
                (drawing.GREEN, travels > 0),
                (drawing.BLUE, travels < 0),
            ):
                marks.append(drawing.Marks(one.points_m[chosen & seen], colour, _DOT_PX, ends[chosen & seen]))
        images.append(drawing.render([drawing.Painted(surface)], camera, marks, 384))
    return drawing.png(drawing.side_by_side(images, ["push", "pull"]))


def _reachable_points(whole: Mesh, surfaces: list[Mesh]) -> tuple[Floats, Floats, list[int]]:
    """Points that can be reached along their normal, spread evenly, with the index of the surface of each."""
    if not surfaces:
        return np.empty((0, 3)), np.empty((0, 3)), []
    moving = concatenate(surfaces)
    queries = MeshQueries(whole)
    points, faces = sample_surface(moving, 60 * POINTS)
    normals = area_vectors(moving)[faces]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    lift = _RAY_OFFSET * np.ptp(moving.vertices, axis=0).max()

    def exposed() -> Floats:
        return np.asarray(np.isinf(queries.first_hit(points + lift * normals, normals)[0]))

    normals[np.logical_not(exposed())] *= -1
    reachable = np.flatnonzero(exposed())
    chosen = []
    distances = np.full(len(reachable), np.inf)
    for _ in range(min(POINTS, len(reachable))):
        chosen.append(reachable[distances.argmax()])
        distances = np.minimum(distances, np.linalg.norm(points[reachable] - points[chosen[-1]], axis=1))
    owners = np.searchsorted(np.cumsum([len(mesh.faces) for mesh in surfaces]), faces[chosen], side="right")
    return points[chosen], normals[chosen], owners.tolist()
