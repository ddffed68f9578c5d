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
from afb_dag.simulation.grasping.wishes import Wish, Wishes
from afb_dag.simulation.needs import task_assembly
from afb_dag.simulation.rigid.fits import ball_room, peg_legs
from afb_dag.simulation.subject import Assembly
from afb_dag.simulation.swept_volumes import Blocks, is_free

_CLEARED_PROPOSALS = 4
_KEPT_SHARE = 0.6
"""Of the margin. The check allows the collider one half, and the rest leaves it some room to be simple."""


@dataclass(frozen=True, eq=False)
class Lane:
    """A volume that has to be free, with a margin around it."""

    name: str
    origin: str
    assembly: Assembly
    item_from_blocks: Floats
    blocks: Blocks
    margin_m: float
    required: bool = True


def grasp_lanes(wishes: Wishes, wish: Wish, hand: Hand, meshes: Mapping[str, RepairedMesh], memo: Memo) -> list[Lane]:
    """The approach of a declared grasp, or of the best proposals. The mass is not known yet, so it is taken as even."""
    solids = [
        transform_inertial(body.item_from_body, integrate(solid))
        for body in wishes.scene.bodies
        if body.name in wish.assembly.surfaces and (solid := meshes[body.name].solid) is not None
    ]
    centre = combine(solids).centre_m if solids else wish.assembly.surface.vertices.mean(axis=0)
    declared = wish.declared is not None
    return [
        Lane(
            wish.name if declared else f"{wish.name}_{rank}",
            f"the approach of the gripper '{wish.gripper}'",
            wish.assembly,
            candidate.item_from_grasp,
            hand.path(candidate.opening_m),
            hand.margin_m,
            declared,
        )
        for rank, candidate in enumerate(wishes.candidates(wish, hand, centre, memo)[:_CLEARED_PROPOSALS], 1)
    ]


def task_lanes(scene: Scene, assemblies: Sequence[Assembly], name: str, task: Task) -> Iterator[Lane]:
    assembly = task_assembly(name, task, assemblies)
    if task.insertion is not None:
        for leg in peg_legs(scene, task.insertion):
            yield Lane(name, "the path of a task's peg", assembly, *leg, task.insertion.clearance_mm / 1e3)
    if "containment" in task.chosen:
        room = ball_room(scene, assembly, task.containment or ContainmentSetup())
        yield Lane(name, "the place of a task's contents", assembly, *room, 0.0)


def keep_clear(scene: Scene, lanes: Iterable[Lane]) -> dict[str, TaskRegions]:
    """A lane that the visual surface blocks asks nothing of the collider. Nor does a block far from the body."""
    body_from_item = {body.name: np.asarray(np.linalg.inv(body.item_from_body), np.float64) for body in scene.bodies}
    volumes: dict[str, list[KeepClear]] = {}
    for lane in lanes:
        if not is_free(lane.assembly.surface, lane.item_from_blocks, lane.blocks, lane.margin_m):
            continue
        for shape in lane.blocks.grown(_KEPT_SHARE * lane.margin_m).shapes(lane.item_from_blocks):
            points = convex_points(shape)
            for body, surface in lane.assembly.surfaces.items():
                low = surface.vertices.min(axis=0)
                high = surface.vertices.max(axis=0)
                if (points.max(axis=0) > low).all() and (points.min(axis=0) < high).all():
                    placed = transform_convex(body_from_item[body], shape)
                    volumes.setdefault(body, []).append(KeepClear(lane.name, placed, lane.origin, lane.required))
    return {body: TaskRegions(keep_clear=tuple(found)) for body, found in volumes.items()}
