"""The `grasps` asset."""

from collections.abc import Mapping
from functools import cache, partial

from afb_dag.model.exports import MjcfModel
from afb_dag.model.grasps import Grasp
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Memo, Result
from afb_dag.model.settings.item import Grasps, Profile
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits, TaskSettings


def grasps(
    physics: ItemPhysics,
    linked: Mapping[str, MjcfModel],
    memo: Memo,
    *,
    profile: Profile,
    grasps: Grasps,
    task_settings: TaskSettings,
    simulation: SimulationSettings,
    scenario_limits: ScenarioLimits,
) -> Result[tuple[Grasp, ...]]:
    """Declared and proposed grasps, each swept against both surfaces and tried in simulation."""
    wanted = grasps not in ("none", ()) or any(task.needs_grasp for task in task_settings.tasks.values())
    if not wanted or not has_physics(profile):
        return Result(())
    # This stage reruns after every mass edit, and most items have no grasp to load libigl for.
    from afb_dag.simulation.grasping.affordances import find_affordances
    from afb_dag.simulation.grasping.calibration import find_hand
    from afb_dag.simulation.grasping.planning import GraspPlanner
    from afb_dag.simulation.specimen import Specimen, assemblies, write_model

    found = assemblies(physics.scene, physics.mechanism, physics.meshes)
    model = write_model(physics, simulation)
    largest = Specimen(model, simulation.runtime, simulation.tuned(), found[0], physics, scenario_limits)
    planner = GraspPlanner(physics.scene, physics.mechanism, found)
    hand = cache(partial(find_hand, grippers=task_settings.grippers, linked=linked, memo=memo))
    return find_affordances(largest, planner, planner.plan(grasps, task_settings), hand, memo)
