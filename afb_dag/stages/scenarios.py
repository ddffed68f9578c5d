"""The `scenarios` asset."""

from collections.abc import Mapping, Sequence
from functools import partial

from afb_dag.model.exports import MjcfModel
from afb_dag.model.files import Files
from afb_dag.model.grasps import Grasp
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.results import Memo, Result
from afb_dag.model.settings.grasps import GraspSettings
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.settings.tasks import Observation, ScenarioLimits, TaskSettings
from afb_dag.simulation.fitness import assess, without_physics
from afb_dag.simulation.grasping.calibration import find_hand
from afb_dag.simulation.suite import Suite, SuiteInputs


def scenarios(
    physics: ItemPhysics,
    grasps: Sequence[Grasp],
    mjcf_model: MjcfModel | None,
    item_files: Files,
    linked: Mapping[str, MjcfModel],
    memo: Memo,
    *,
    observations: Sequence[Observation],
    declared_grasps: Sequence[GraspSettings],
    task_settings: TaskSettings,
    simulation: SimulationSettings,
    scenario_limits: ScenarioLimits,
) -> Result[None]:
    """Simulated tests of the saved MuJoCo model: the default set, each declared task, and real observations."""
    if mjcf_model is None:
        return without_physics(task_settings.tasks, observations)
    hand = partial(find_hand, grippers=task_settings.grippers, linked=linked, memo=memo)
    inputs = SuiteInputs(task_settings, simulation, scenario_limits, hand, declared_grasps, grasps)
    return assess(Suite(mjcf_model, physics, inputs), observations, item_files)
