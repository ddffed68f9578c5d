"""The `scenarios` asset."""

from collections.abc import Mapping, Sequence
from functools import partial

from afb_dag.model.colliders import Collider
from afb_dag.model.exports import MjcfModel
from afb_dag.model.files import Files
from afb_dag.model.grasps import Grasp
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.tasks import (
    GraspSettings,
    Gripper,
    Observation,
    Runtime,
    ScenarioLimits,
    Task,
    Tuning,
)
from afb_dag.model.solids import RepairedMesh
from afb_dag.simulation.fitness import assess, without_physics
from afb_dag.simulation.grasping.calibration import find_hand
from afb_dag.simulation.subject import Records
from afb_dag.simulation.suite import Demands, Suite


def scenarios(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    mechanism: Mechanism,
    collider: Mapping[str, Collider],
    mass_record: MassRecord,
    material_record: MaterialRecord,
    grasps: Sequence[Grasp],
    mjcf_model: MjcfModel | None,
    item_files: Files,
    linked: Mapping[str, MjcfModel],
    memo: Memo,
    *,
    tasks: Mapping[str, Task],
    observations: Sequence[Observation],
    declared_grasps: Sequence[GraspSettings],
    gripper: str,
    grippers: Mapping[str, Gripper],
    runtime: str,
    runtimes: Mapping[str, Runtime],
    tuning: Sequence[Tuning],
    scenario_limits: ScenarioLimits,
) -> Result[None]:
    """Simulated tests of the saved MuJoCo model: the default set, each declared task, and real observations."""
    if mjcf_model is None:
        return without_physics(tasks, observations)
    records = Records(source_geometry, mechanism, repaired_mesh, collider, mass_record, material_record)
    hand = partial(find_hand, grippers=grippers, linked=linked, memo=memo)
    contexts = {"default": Runtime(), **runtimes}
    demands = Demands(tasks, runtime, contexts, tuning, scenario_limits, gripper, hand, declared_grasps, grasps)
    return assess(Suite(mjcf_model, records, demands), observations, item_files)
