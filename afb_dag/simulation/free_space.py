"""The free space that grasps and tasks need, as volumes that each body's collider must keep out of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.convex import convex_points, transform_convex
from afb_dag.model.arrays import Floats
from afb_dag.model.colliders import KeepClear, TaskRegions
from afb_dag.model.results import Memo
from afb_dag.model.scene import Scene
from afb_dag.model.settings.tasks import ContainmentSetup, Task
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.mass.inertia import combine, transform_inertial
from afb_dag.physics.mass.integrate import integrate
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.grasping.planning import GraspPlanner, GraspRequest
from afb_dag.simulation.rigid.fits import ball_volume, peg_segments
from afb_dag.simulation.specimen import Assembly
from afb_dag.simulation.swept_volumes import Blocks, is_free
from afb_dag.simulation.task_targets import task_assembly

_CLEARED_PROPOSALS = 4
_KEPT_SHARE = 0.6
"""Of the margin. The check allows the collider one half, and the rest leaves it some room to be simple."""


@dataclass(frozen=True, eq=False)
class FreeVolume:
    """A volume that has to be free, with a margin around it."""

    name: str
    origin: str
    assembly: Assembly
    item_from_blocks: Floats
    blocks: Blocks
    margin_m: float
    required: bool = True


def approach_volumes(
    planner: GraspPlanner, request: GraspRequest, hand: Hand, meshes: Mapping[str, RepairedMesh], memo: Memo
) -> list[FreeVolume]:
    """The approach of a declared grasp, or of the best proposals. The mass is not known yet, so it is taken as even."""
    solids = [
        transform_inertial(body.item_from_body, integrate(solid))
        for body in planner.scene.bodies
        if body.name in request.assembly.surfaces and (solid := meshes[body.name].solid) is not None
    ]
    centre = combine(solids).centre_m if solids else request.assembly.surface.vertices.mean(axis=0)
    declared = request.declared is not None
    return [
        FreeVolume(
            request.name if declared else f"{request.name}_{rank}",
            f"the approach of the gripper '{request.gripper}'",
            request.assembly,
            candidate.item_from_grasp,
            hand.path(candidate.opening_m),
            hand.margin_m,
            declared,
        )
        for rank, candidate in enumerate(planner.candidates(request, hand, centre, memo)[:_CLEARED_PROPOSALS], 1)
    ]


def task_volumes(scene: Scene, assemblies: Sequence[Assembly], name: str, task: Task) -> Iterator[FreeVolume]:
    assembly = task_assembly(name, task, assemblies)
    if task.insertion is not None:
        for segment in peg_segments(scene, task.insertion):
            yield FreeVolume(name, "the path of a task's peg", assembly, *segment, task.insertion.clearance_mm / 1e3)
    if "containment" in task.chosen:
        room = ball_volume(scene, assembly, task.containment or ContainmentSetup())
        yield FreeVolume(name, "the place of a task's contents", assembly, *room, 0.0)


def keep_clear(scene: Scene, volumes: Iterable[FreeVolume]) -> dict[str, TaskRegions]:
    """A volume that the visual surface blocks asks nothing of the collider. Nor does a block far from the body."""
    body_from_item = {body.name: np.asarray(np.linalg.inv(body.item_from_body), np.float64) for body in scene.bodies}
    kept: dict[str, list[KeepClear]] = {}
    for volume in volumes:
        if not is_free(volume.assembly.surface, volume.item_from_blocks, volume.blocks, volume.margin_m):
            continue
        for shape in volume.blocks.grown(_KEPT_SHARE * volume.margin_m).shapes(volume.item_from_blocks):
            points = convex_points(shape)
            for body, surface in volume.assembly.surfaces.items():
                low = surface.vertices.min(axis=0)
                high = surface.vertices.max(axis=0)
                if (points.max(axis=0) > low).all() and (points.min(axis=0) < high).all():
                    placed = transform_convex(body_from_item[body], shape)
                    kept.setdefault(body, []).append(KeepClear(volume.name, placed, volume.origin, volume.required))
    return {body: TaskRegions(keep_clear=tuple(found)) for body, found in kept.items()}
