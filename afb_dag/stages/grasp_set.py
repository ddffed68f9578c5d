"""The `grasp_set` asset."""

from collections.abc import Mapping

from afb_dag.model.exports import MjcfModel
from afb_dag.model.findings import Finding
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.profiles import has_physics
from afb_dag.model.results import Memo, Result
from afb_dag.model.settings.grasps import GraspSetSettings, Gripper
from afb_dag.model.settings.item import Profile
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits


def grasp_set(
    physics: ItemPhysics,
    linked: Mapping[str, MjcfModel],
    memo: Memo,
    *,
    profile: Profile,
    grasp_set: GraspSetSettings | None,
    set_grippers: Mapping[str, Gripper],
    simulation: SimulationSettings,
    scenario_limits: ScenarioLimits,
) -> Result[None]:
    """Many grasps from every side of the free item, each tried in simulation, where `grasp_set` asks for them."""
    if grasp_set is None:
        return Result(None)
    if not has_physics(profile):
        return _none(grasp_set, "an appearance mesh has no physics", "Remove `grasp_set`, or change the `profile`.")
    # Most items have no set, and then need neither MuJoCo nor libigl here.
    from afb_dag.simulation.grasping.calibration import find_hand
    from afb_dag.simulation.grasping.sets.evidence import publish_set
    from afb_dag.simulation.specimen import Specimen, assemblies, write_model

    loose = [one for one in assemblies(physics.scene, physics.mechanism, physics.meshes) if not one.fixed]
    if not loose:
        return _none(grasp_set, "the item is fixed to the world", "Remove `grasp_set`, or set `base: floating`.")
    model = write_model(physics, simulation)
    specimen = Specimen(model, simulation.runtime, simulation.tuned(), loose[0], physics, scenario_limits)
    gripper = grasp_set.gripper or "default"
    return publish_set(specimen, find_hand(gripper, set_grippers, linked, memo), gripper, grasp_set)


def _none(settings: GraspSetSettings, why: str, remedy: str) -> Result[None]:
    message = f"There is no grasp set, since {why}."
    return Result(None, (Finding("grasp_set_short", "warning", message, remedy, str(settings.count), "0"),))
