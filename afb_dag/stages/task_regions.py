"""The `task_regions` asset."""

from collections.abc import Mapping

from afb_dag.model.colliders import TaskRegions
from afb_dag.model.exports import MjcfModel
from afb_dag.model.joints import Mechanism
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Grasps, Profile
from afb_dag.model.settings.tasks import TaskSettings
from afb_dag.model.solids import RepairedMesh


def task_regions(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    mechanism: Mechanism,
    linked: Mapping[str, MjcfModel],
    memo: Memo,
    *,
    profile: Profile,
    grasps: Grasps,
    task_settings: TaskSettings,
) -> Result[dict[str, TaskRegions]]:
    """The paths of grippers, pegs and contents that are free on the visual surface, for the collider to keep free."""
    if not has_physics(profile) or (grasps in ("none", ()) and not task_settings.tasks):
        return Result({})
    # Most items have no task, and then need neither MuJoCo nor libigl here.
    from afb_dag.simulation.free_space import approach_volumes, keep_clear, task_volumes
    from afb_dag.simulation.grasping.calibration import find_hand
    from afb_dag.simulation.grasping.planning import GraspPlanner
    from afb_dag.simulation.specimen import assemblies

    planner = GraspPlanner(source_geometry, mechanism, assemblies(source_geometry, mechanism, repaired_mesh))
    volumes = [
        volume
        for name, task in task_settings.tasks.items()
        for volume in task_volumes(source_geometry, planner.assemblies, name, task)
    ]
    for request in planner.plan(grasps, task_settings):
        volumes += approach_volumes(
            planner, request, find_hand(request.gripper, task_settings.grippers, linked, memo), repaired_mesh, memo
        )
    return Result(keep_clear(source_geometry, volumes))
