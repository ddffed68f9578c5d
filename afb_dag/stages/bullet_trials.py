"""The `bullet_trials` asset. Only this stage imports that engine, so only its key holds the engine's version."""

from collections.abc import Mapping

from afb_dag.model.exports import MjcfModel
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.results import Result
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits, TaskSettings
from afb_dag.simulation.extras import require_extra
from afb_dag.simulation.other_engines import Examination, examine


def bullet_trials(
    physics: ItemPhysics,
    mjcf_model: MjcfModel | None,
    joint_validation: Mapping[str, tuple[float, float]] | None,
    *,
    name: str,
    in_bullet: bool,
    task_settings: TaskSettings,
    simulation: SimulationSettings,
    scenario_limits: ScenarioLimits,
    joint_limits: JointThresholds,
) -> Result[None]:
    """The scenarios and joint trials in Bullet, where `engines` lists it."""
    if not in_bullet or mjcf_model is None:
        return Result(None)
    require_extra("bullet")
    from afb_dag.simulation.engines.in_bullet import Bullet

    settings = (task_settings, simulation, scenario_limits, joint_limits)
    return examine(Examination(name, physics, mjcf_model, joint_validation, *settings), Bullet)
