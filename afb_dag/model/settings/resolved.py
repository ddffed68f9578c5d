"""The settings that a stage can ask for. Each field is hashed alone, so a stage depends only on those it names."""

from collections.abc import Mapping
from dataclasses import dataclass

from afb_dag.model.settings.about import About
from afb_dag.model.settings.collider import ColliderLimits, ColliderSettings
from afb_dag.model.settings.grasps import GraspSetSettings, GraspSettings, Gripper
from afb_dag.model.settings.item import Base, Grasps, OnRescale, Profile
from afb_dag.model.settings.joints import Drives, JointSettings, JointThresholds, LatchSettings, PlanningSettings
from afb_dag.model.settings.mass import Configuration, MassLimits, MassSettings
from afb_dag.model.settings.materials import ContactSettings, MaterialDefinition, NonvisualSettings, PartSettings
from afb_dag.model.settings.mates import Mates
from afb_dag.model.settings.mesh import MeshLimits, RepairSettings
from afb_dag.model.settings.review import Reviewer
from afb_dag.model.settings.runtime import Runtime, Tuning
from afb_dag.model.settings.source import SourceSettings
from afb_dag.model.settings.tasks import Observation, ScenarioLimits, Task


@dataclass(frozen=True)
class ResolvedSettings:
    """A stage's keyword-only parameter takes the field of its name, or those of its group in `engine/graph.py`.

    The `body_*` fields go by body name.
    """

    name: str
    source_name: str
    source: SourceSettings
    profile: Profile
    repairs: RepairSettings
    needs_solids: bool
    """Whether a setting asks for a volume of every body."""
    solid_bodies: tuple[str, ...]
    """The bodies whose own settings do."""
    names_materials: bool
    """Whether any material is given, whose density then outranks one that the source's engine assumes."""
    collider_settings: ColliderSettings
    body_colliders: Mapping[str, ColliderSettings]
    mass: MassSettings | None
    body_masses: Mapping[str, MassSettings]
    on_rescale: OnRescale | None
    configurations: Mapping[str, Configuration]
    material: str | None
    body_materials: Mapping[str, str]
    contact: ContactSettings | None
    body_contacts: Mapping[str, ContactSettings]
    nonvisual: NonvisualSettings | None
    parts: Mapping[str, PartSettings]
    custom_materials: Mapping[str, MaterialDefinition]
    """Those of the library's own materials that the item names."""
    joints: Mapping[str, JointSettings]
    latches: Mapping[str, LatchSettings]
    drives: Drives
    planning: PlanningSettings
    base: Base | None
    mates: Mates
    grasps: Grasps
    declared_grasps: tuple[GraspSettings, ...]
    gripper: str
    grippers: Mapping[str, Gripper]
    """Those of the library's grippers that the item names."""
    grasp_set: GraspSetSettings | None
    set_grippers: Mapping[str, Gripper]
    """The set always names its gripper, and this holds that one alone, unless it is the built-in one."""
    runtime: str
    runtimes: Mapping[str, Runtime]
    """Those of the library's runtimes that the item names."""
    in_physx: bool
    in_bullet: bool
    max_triangles: int | None
    max_texture_px: int | None
    tasks: Mapping[str, Task]
    observations: tuple[Observation, ...]
    tuning: tuple[Tuning, ...]
    mesh_limits: MeshLimits
    collider_limits: ColliderLimits
    mass_limits: MassLimits
    joint_limits: JointThresholds
    scenario_limits: ScenarioLimits
    reviewers: tuple[Reviewer, ...]
    approvals_file: str
    """Where the item's approvals are, as a name for `item_files`."""
    publish_evidence: bool
    about: About
    tags: tuple[str, ...]
    notes: str
    mated_name: str = ""
    """Its name, if it has a part in any mate. Other items' colliders ignore the name, so that copies share them."""
