"""Choosing the scenarios: the default set for every item, and what each declared task adds."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from afb_dag.model.exports import MjcfModel
from afb_dag.model.grasps import Grasp
from afb_dag.model.names import identifier
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.settings.grasps import GraspSettings
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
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
from afb_dag.physics.collision.features.rounds import Roller
from afb_dag.simulation.agreement import agreement, twins
from afb_dag.simulation.grasping.episodes import replay
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.rig import floor_rig
from afb_dag.simulation.rigid.fits import containment, insertion
from afb_dag.simulation.rigid.floor import drop, placement, rest
from afb_dag.simulation.rigid.friction import incline, push, slide
from afb_dag.simulation.rigid.inertia import pendulum, wrench
from afb_dag.simulation.rigid.probe import probe, probe_spots
from afb_dag.simulation.rigid.roll import assembly_roller, roll
from afb_dag.simulation.specimen import Assembly, Specimen, assemblies, write_model
from afb_dag.simulation.task_targets import leading_joints, task_assembly, task_gripper
from afb_dag.simulation.trials import FIXED, Trial
from afb_dag.simulation.world import Engine

DEFAULT_SET = ("placement", "drop", "slide", "wrench")
MOST_TESTED_ASSEMBLIES = 50
"""Each loose body takes a tenth of a second and four filmstrips. Beyond this many, a task must name them."""
_NEED_A_LOOSE_ITEM = (*DEFAULT_SET, "push", "incline", "pendulum", "grasp", "pick_and_place")


@dataclass(frozen=True, eq=False)
class ScenarioRun:
    """One run. `tasks` are all that rest on it, and `label` tells it from other runs of the same scenario."""

    name: str
    specimen: Specimen
    simulate: Callable[[], Trial]
    label: str
    by_default: bool
    tasks: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class SuiteInputs:
    """The declared tasks, and what their names refer to."""

    task_settings: TaskSettings
    simulation: SimulationSettings
    limits: ScenarioLimits
    hand: Callable[[str], Hand] | None = None
    declared_grasps: Sequence[GraspSettings] = ()
    grasps: Sequence[Grasp] = ()
    other_engine: Callable[[Runtime], Engine] | None = None
    """The item in an engine other than MuJoCo. Without a `hand`, the scenarios that need a gripper are left out."""


class Suite:
    """The runs of one saved model. Tasks that ask for the same run share it."""

    def __init__(self, model: MjcfModel, physics: ItemPhysics, inputs: SuiteInputs) -> None:
        self.model = model
        self.physics = physics
        self.inputs = inputs
        self.assemblies = assemblies(physics.scene, physics.mechanism, physics.meshes)
        self._runs: dict[Hashable, ScenarioRun] = {}
        self._rig = cache(floor_rig)
        self.specimen = cache(self._specimen)

    def runs(self) -> list[ScenarioRun]:
        context = self.inputs.simulation.runtime
        for name in self._whole_model_set():
            self._add(name, self.specimen(self.assemblies[0], context), None, "")
        whole = self.specimen(self.assemblies[0], context)
        if not self.inputs.other_engine and (pair := twins(whole, self.inputs.simulation)):
            simulate = partial(agreement, pair, self.inputs.limits)
            self._runs["agreement"] = ScenarioRun("agreement", whole, simulate, "agreement", by_default=True)
        for assembly in [one for one in self.assemblies if not one.fixed][:MOST_TESTED_ASSEMBLIES]:
            for name in DEFAULT_SET:
                self._add(name, self.specimen(assembly, context), DropSetup() if name == "drop" else None, "")
        for assembly in self.assemblies[:MOST_TESTED_ASSEMBLIES]:
            if spots := probe_spots(assembly, self.physics.colliders):
                self._add("probe", self.specimen(assembly, context), spots, "")
            if roller := assembly_roller(assembly):
                self._add("roll", self.specimen(assembly, context), roller, "")
        for task_name, task in self.inputs.task_settings.tasks.items():
            assembly = task_assembly(task_name, task, self.assemblies)
            own = task.runtime or context
            for name in self._whole_model_set():
                self._add(name, self.specimen(self.assemblies[0], own), None, task_name)
            for name in dict.fromkeys([*(() if assembly.fixed else DEFAULT_SET), *task.chosen]):
                for setup in self._setups(name, task_name, task, assembly):
                    self._add(name, self.specimen(assembly, own), setup, task_name)
        return list(self._runs.values())

    def without(self, hypothesis: int) -> "Suite":
        """The same runs on a model that lacks one entry of the tuning."""
        tuning = self.inputs.simulation.tuning
        simulation = replace(self.inputs.simulation, tuning=tuning[:hypothesis] + tuning[hypothesis + 1 :])
        return Suite(write_model(self.physics, simulation), self.physics, replace(self.inputs, simulation=simulation))

    def _whole_model_set(self) -> tuple[str, ...]:
        """For one loose, rigid body, resting is what placement tests."""
        first = self.assemblies[0]
        return ("rest",) if len(self.assemblies) > 1 or first.fixed or first.joints else ()

    def _specimen(self, assembly: Assembly, context: str) -> Specimen:
        simulation = self.inputs.simulation
        runtime = simulation.tuned(context)
        replaced = context != simulation.runtime
        other = self.inputs.other_engine(runtime) if self.inputs.other_engine else None
        return Specimen(self.model, context, runtime, assembly, self.physics, self.inputs.limits, replaced, other)

    def _setups(self, name: str, task_name: str, task: Task, assembly: Assembly) -> Iterator[Hashable]:
        if name in ("grasp", "pick_and_place", "open"):
            if self.inputs.hand is None:
                return
            gripper = task_gripper(task_name, task, self.inputs.declared_grasps, self.inputs.task_settings.gripper)
            joints = [joint.name for joint in leading_joints(assembly, task.joint)] if name == "open" else []
            if name == "open" and task.grasp is not None:
                joints = [g.joint for g in self.inputs.grasps if g.name == identifier(task.grasp) and g.joint]
            yield from [_Grip(gripper, task.grasp, joint) for joint in joints] or [_Grip(gripper, task.grasp, None)]
        else:
            defaults = {"push": PushSetup(), "pendulum": PendulumSetup(), "containment": ContainmentSetup()}
            yield getattr(task, name, None) or defaults.get(name)

    def _add(self, name: str, specimen: Specimen, setup: Hashable, task: str) -> None:
        key = (name, specimen, setup)
        if key not in self._runs:
            body = specimen.assembly.name if len(self.assemblies) > 1 and name != "rest" else ""
            words = [task, name, (setup.joint if isinstance(setup, _Grip) else None) or body]
            simulate = partial(self._simulate, name, specimen, setup)
            self._runs[key] = ScenarioRun(name, specimen, simulate, "_".join(filter(None, words)), not task)
        if task:
            self._runs[key].tasks.append(task)

    def _simulate(self, name: str, specimen: Specimen, setup: Hashable) -> Trial:
        if specimen.assembly.fixed and name in _NEED_A_LOOSE_ITEM:
            return FIXED
        match setup:
            case _Grip():
                return self._replay(name, specimen, setup)
            case DropSetup(table_thickness_mm=thickness):
                return drop(self._rig(specimen) if thickness is None else floor_rig(specimen, thickness / 1e3), setup)
            case tuple():
                return probe(specimen, setup)
            case Roller():
                return roll(self._rig(specimen), setup)
            case PushSetup():
                return push(self._rig(specimen, breakaway=True), setup)
            case PendulumSetup():
                return pendulum(specimen, setup)
            case ContainmentSetup():
                return containment(specimen, setup)
            case InsertionSetup():
                return insertion(specimen, setup)
        if name in ("rest", "slide"):
            return {"rest": rest, "slide": slide}[name](specimen)
        if name == "incline":
            return incline(self._rig(specimen, breakaway=True))
        return {"placement": placement, "wrench": wrench}[name](self._rig(specimen))

    def _replay(self, name: str, specimen: Specimen, grip: "_Grip") -> Trial:
        if name == "open" and grip.joint is None:
            return Trial(fault="There is no moving joint to open.")
        usable = [
            grasp
            for grasp in self.inputs.grasps
            if grasp.reachable
            and (grasp.gripper, grasp.joint) == (grip.gripper, grip.joint)
            and grasp.body in specimen.assembly.bodies
            and (grip.grasp is None or grasp.name == identifier(grip.grasp))
        ]
        if not usable:
            which = f"The grasp '{grip.grasp}' did not pass" if grip.grasp else "No grasp passed"
            purpose = f"moving '{grip.joint}'" if grip.joint else "lifting the item"
            return Trial(fault=f"{which} for {purpose} with the gripper '{grip.gripper}'; see evidence/grasps.json.")
        assert self.inputs.hand is not None
        return replay(name, specimen, self.inputs.hand(grip.gripper), usable)


@dataclass(frozen=True)
class _Grip:
    gripper: str
    grasp: str | None
    joint: str | None
