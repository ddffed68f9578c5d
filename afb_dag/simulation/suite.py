"""Choosing the scenarios: the default set for every item, and what each declared task adds."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from afb_dag.model.exports import MjcfModel
from afb_dag.model.grasps import Grasp
from afb_dag.model.names import identifier
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.settings.grasps import GraspSettings
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.settings.tasks import (
    ContainmentSetup,
    DropSetup,
    InsertionSetup,
    PendulumSetup,
    PushSetup,
    ScenarioLimits,
    Task,
    TaskSettings,
)
from afb_dag.simulation.grasping.episodes import replay
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.needs import MOST_ASSEMBLIES, leading_joints, task_assembly, task_gripper
from afb_dag.simulation.rest import rest
from afb_dag.simulation.rig import floor_rig
from afb_dag.simulation.rigid.drop import drop
from afb_dag.simulation.rigid.fits import containment, insertion
from afb_dag.simulation.rigid.friction import incline, push, slide
from afb_dag.simulation.rigid.inertia import pendulum, wrench
from afb_dag.simulation.rigid.placement import placement
from afb_dag.simulation.subject import Assembly, Subject, assemblies, write_model
from afb_dag.simulation.trials import FIXED, Trial

DEFAULT_SET = ("placement", "drop", "slide", "wrench")
_NEED_A_LOOSE_ITEM = (*DEFAULT_SET, "push", "incline", "pendulum", "grasp", "pick_and_place")


@dataclass(frozen=True, eq=False)
class Job:
    """One run. `tasks` are all that rest on it, and `label` tells it from other runs of the same scenario."""

    name: str
    subject: Subject
    run: Callable[[], Trial]
    label: str
    by_default: bool
    tasks: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Demands:
    """The declared tasks, and what their names refer to."""

    task_settings: TaskSettings
    simulation: SimulationSettings
    limits: ScenarioLimits
    hand: Callable[[str], Hand]
    declared_grasps: Sequence[GraspSettings]
    grasps: Sequence[Grasp]


class Suite:
    """The runs of one saved model. Tasks that ask for the same run share it."""

    def __init__(self, model: MjcfModel, physics: ItemPhysics, demands: Demands) -> None:
        self.model = model
        self.physics = physics
        self.demands = demands
        self.assemblies = assemblies(physics.scene, physics.mechanism, physics.meshes)
        self._jobs: dict[Hashable, Job] = {}
        self._rig = cache(floor_rig)
        self.subject = cache(self._subject)

    def jobs(self) -> list[Job]:
        context = self.demands.simulation.runtime
        for name in self._whole_model_set():
            self._add(name, self.subject(self.assemblies[0], context), None, "")
        for assembly in [one for one in self.assemblies if not one.fixed][:MOST_ASSEMBLIES]:
            for name in DEFAULT_SET:
                self._add(name, self.subject(assembly, context), DropSetup() if name == "drop" else None, "")
        for task_name, task in self.demands.task_settings.tasks.items():
            assembly = task_assembly(task_name, task, self.assemblies)
            own = task.runtime or context
            for name in self._whole_model_set():
                self._add(name, self.subject(self.assemblies[0], own), None, task_name)
            for name in dict.fromkeys([*(() if assembly.fixed else DEFAULT_SET), *task.chosen]):
                for setup in self._setups(name, task_name, task, assembly):
                    self._add(name, self.subject(assembly, own), setup, task_name)
        return list(self._jobs.values())

    def without(self, hypothesis: int) -> "Suite":
        """The same runs on a model that lacks one entry of the tuning."""
        tuning = self.demands.simulation.tuning
        simulation = replace(self.demands.simulation, tuning=tuning[:hypothesis] + tuning[hypothesis + 1 :])
        return Suite(write_model(self.physics, simulation), self.physics, replace(self.demands, simulation=simulation))

    def _whole_model_set(self) -> tuple[str, ...]:
        """For one loose, rigid body, resting is what placement tests."""
        first = self.assemblies[0]
        return ("rest",) if len(self.assemblies) > 1 or first.fixed or first.joints else ()

    def _subject(self, assembly: Assembly, context: str) -> Subject:
        simulation = self.demands.simulation
        runtime = simulation.tuned(context)
        replaced = context != simulation.runtime
        return Subject(self.model, context, runtime, assembly, self.physics, self.demands.limits, replaced)

    def _setups(self, name: str, task_name: str, task: Task, assembly: Assembly) -> Iterator[Hashable]:
        if name in ("grasp", "pick_and_place", "open"):
            gripper = task_gripper(task_name, task, self.demands.declared_grasps, self.demands.task_settings.gripper)
            joints = [joint.name for joint in leading_joints(assembly, task.joint)] if name == "open" else []
            if name == "open" and task.grasp is not None:
                joints = [g.joint for g in self.demands.grasps if g.name == identifier(task.grasp) and g.joint]
            yield from [_Grip(gripper, task.grasp, joint) for joint in joints] or [_Grip(gripper, task.grasp, None)]
        else:
            defaults = {"push": PushSetup(), "pendulum": PendulumSetup(), "containment": ContainmentSetup()}
            yield getattr(task, name, None) or defaults.get(name)

    def _add(self, name: str, subject: Subject, setup: Hashable, task: str) -> None:
        key = (name, subject, setup)
        if key not in self._jobs:
            body = subject.assembly.name if len(self.assemblies) > 1 and name != "rest" else ""
            words = [task, name, (setup.joint if isinstance(setup, _Grip) else None) or body]
            run = partial(self._run, name, subject, setup)
            self._jobs[key] = Job(name, subject, run, "_".join(filter(None, words)), not task)
        if task:
            self._jobs[key].tasks.append(task)

    def _run(self, name: str, subject: Subject, setup: Hashable) -> Trial:
        if subject.assembly.fixed and name in _NEED_A_LOOSE_ITEM:
            return FIXED
        match setup:
            case _Grip():
                return self._replay(name, subject, setup)
            case DropSetup(table_thickness_mm=thickness):
                return drop(self._rig(subject) if thickness is None else floor_rig(subject, thickness / 1e3), setup)
            case PushSetup():
                return push(self._rig(subject), setup)
            case PendulumSetup():
                return pendulum(subject, setup)
            case ContainmentSetup():
                return containment(subject, setup)
            case InsertionSetup():
                return insertion(subject, setup)
        if name in ("rest", "slide"):
            return {"rest": rest, "slide": slide}[name](subject)
        return {"placement": placement, "wrench": wrench, "incline": incline}[name](self._rig(subject))

    def _replay(self, name: str, subject: Subject, grip: "_Grip") -> Trial:
        if name == "open" and grip.joint is None:
            return Trial(fault="There is no moving joint to open.")
        usable = [
            grasp
            for grasp in self.demands.grasps
            if grasp.reachable
            and (grasp.gripper, grasp.joint) == (grip.gripper, grip.joint)
            and grasp.body in subject.assembly.bodies
            and (grip.grasp is None or grasp.name == identifier(grip.grasp))
        ]
        if not usable:
            which = f"The grasp '{grip.grasp}' did not pass" if grip.grasp else "No grasp passed"
            purpose = f"moving '{grip.joint}'" if grip.joint else "lifting the item"
            return Trial(fault=f"{which} for {purpose} with the gripper '{grip.gripper}'; see evidence/grasps.json.")
        return replay(name, subject, self.demands.hand(grip.gripper), usable)


@dataclass(frozen=True)
class _Grip:
    gripper: str
    grasp: str | None
    joint: str | None
