"""What a declared task refers to: its assembly, its joints and its gripper."""

from collections.abc import Iterable, Sequence

from afb_dag.model.errors import InputError
from afb_dag.model.joints import Joint
from afb_dag.model.names import suggestion
from afb_dag.model.settings.grasps import GraspSettings, named_grasps
from afb_dag.model.settings.tasks import Task
from afb_dag.simulation.specimen import Assembly


def require_name(kind: str, name: str, known: Iterable[str], where: str) -> None:
    choices = list(known)
    if name not in choices:
        remedy = suggestion(name, choices) if choices else f"The item has no {kind}."
        raise InputError("unknown_task_name", f"{where} names the {kind} '{name}', which does not exist.", remedy)


def assembly_of(body: str, assemblies: Sequence[Assembly], where: str) -> Assembly:
    require_name("body", body, (name for assembly in assemblies for name in assembly.surfaces), where)
    return next(assembly for assembly in assemblies if body in assembly.bodies)


def task_assembly(name: str, task: Task, assemblies: Sequence[Assembly]) -> Assembly:
    """The one that the task names; or else the largest that has a joint to open, or that is loose."""
    if task.joint is not None:
        owners = {joint.name: assembly for assembly in assemblies for joint in assembly.joints}
        require_name("moving joint", task.joint, owners, f"The task '{name}'")
        return owners[task.joint]
    if task.body is not None:
        return assembly_of(task.body, assemblies, f"The task '{name}'")
    return max(assemblies, key=lambda one: bool(one.joints) if "open" in task.scenarios else not one.fixed)


def leading_joints(assembly: Assembly, only: str | None = None) -> list[Joint]:
    """The joint of that name, or else all that follow no other."""
    return [joint for joint in assembly.joints if (joint.name == only if only else joint.mimic is None)]


def task_gripper(name: str, task: Task, declared: Sequence[GraspSettings], item_gripper: str) -> str:
    """A task that names a grasp takes that grasp's gripper."""
    if task.grasp is None:
        return task.gripper or item_gripper
    grippers = {key: grasp.gripper or item_gripper for key, grasp in named_grasps(declared)}
    require_name("declared grasp", task.grasp, grippers, f"The task '{name}'")
    if task.gripper not in (None, grippers[task.grasp]):
        message = f"The task '{name}' uses the gripper '{task.gripper}', but its grasp is for '{grippers[task.grasp]}'."
        raise InputError("grasp_mismatch", message, f"Give the grasp `gripper: {task.gripper}`.")
    return grippers[task.grasp]
