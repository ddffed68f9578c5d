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
    from afb_dag.simulation.grasping.calibration import find_hand
    from afb_dag.simulation.grasping.wishes import Wishes
    from afb_dag.simulation.regions import grasp_lanes, keep_clear, task_lanes
    from afb_dag.simulation.subject import assemblies

    wishes = Wishes(source_geometry, mechanism, assemblies(source_geometry, mechanism, repaired_mesh))
    lanes = [
        lane
        for name, task in task_settings.tasks.items()
        for lane in task_lanes(source_geometry, wishes.assemblies, name, task)
    ]
    for wish in wishes.plan(grasps, task_settings):
        lanes += grasp_lanes(
            wishes, wish, find_hand(wish.gripper, task_settings.grippers, linked, memo), repaired_mesh, memo
        )
    return Result(keep_clear(source_geometry, lanes))
