"""The `grasps` asset."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from afb_dag.model.colliders import Collider
from afb_dag.model.exports import MjcfModel
from afb_dag.model.grasps import Grasp
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Grasps, Profile
from afb_dag.model.settings.tasks import Gripper, Runtime, ScenarioLimits, Task, Tuning, tuned_runtime
from afb_dag.model.solids import RepairedMesh


def grasps(
    source_geometry: Scene,
    repaired_mesh: Mapping[str, RepairedMesh],
    mechanism: Mechanism,
    collider: Mapping[str, Collider],
    mass_record: MassRecord,
    material_record: MaterialRecord,
    linked: Mapping[str, MjcfModel],
    memo: Memo,
    *,
    profile: Profile,
    grasps: Grasps,
    gripper: str,
    grippers: Mapping[str, Gripper],
    runtime: str,
    runtimes: Mapping[str, Runtime],
    tasks: Mapping[str, Task],
    tuning: Sequence[Tuning],
    scenario_limits: ScenarioLimits,
) -> Result[tuple[Grasp, ...]]:
    """Declared and proposed grasps, each swept against both surfaces and tried in simulation."""
    if profile == "appearance_mesh" or (grasps in ("none", ()) and not any(t.needs_grasp for t in tasks.values())):
        return Result(())
    # This stage reruns after every mass edit, and most items have no grasp to load libigl for.
    from afb_dag.simulation.grasping.affordances import find_affordances
    from afb_dag.simulation.grasping.calibration import find_hand
    from afb_dag.simulation.grasping.wishes import Wishes
    from afb_dag.simulation.subject import Records, Subject

    records = Records(source_geometry, mechanism, repaired_mesh, collider, mass_record, material_record)
    context = runtimes.get(runtime, Runtime())
    model = records.write(context, tuning)
    whole = Subject(model, runtime, tuned_runtime(context, tuning), records.assemblies[0], records, scenario_limits)
    wishes = Wishes(source_geometry, mechanism, records.assemblies)
    hand = cache(partial(find_hand, grippers=grippers, linked=linked, memo=memo))
    return find_affordances(whole, wishes, wishes.plan(grasps, gripper, tasks), hand, memo)
