"""The keys of item.yaml."""

from typing import Annotated, Literal

from afb_dag.model.settings.about import About
from afb_dag.model.settings.base import AnyCase, MaterialName, OneOrMore, Positive, Settings, Vector
from afb_dag.model.settings.collider import ColliderLimits, ColliderSettings
from afb_dag.model.settings.grasps import GraspSetSettings, GraspSettings
from afb_dag.model.settings.joints import Drives, JointSettings, JointThresholds, LatchSettings, PlanningSettings
from afb_dag.model.settings.mass import Configuration, MassLimits, MassSettings
from afb_dag.model.settings.materials import ContactSettings, NonvisualSettings, PartSettings
from afb_dag.model.settings.mates import Mates
from afb_dag.model.settings.mesh import MeshLimits, RepairSettings
from afb_dag.model.settings.runtime import EngineName, Tuning
from afb_dag.model.settings.source import Origin, Scale, Unit, UpAxis
from afb_dag.model.settings.tasks import Observation, ScenarioLimits, Task
from afb_dag.model.settings.visual import VisualSettings

Profile = Annotated[Literal["simulation_closed_surface", "appearance_mesh"], AnyCase]
OnRescale = Annotated[Literal["keep_density", "keep_mass"], AnyCase]
Base = Annotated[Literal["fixed", "floating"], AnyCase]
Grasps = Annotated[Literal["auto", "none"], AnyCase] | tuple[GraspSettings, ...]


class Acceptance(Settings):
    """The thresholds that the checks apply."""

    mesh: MeshLimits = MeshLimits()
    collider: ColliderLimits = ColliderLimits()
    mass: MassLimits = MassLimits()
    joints: JointThresholds = JointThresholds()
    scenarios: ScenarioLimits = ScenarioLimits()


class BodySettings(Settings):
    """One rigid body of an articulated item."""

    parts: tuple[str, ...] = ()
    """The named parts of the source that make up this body; `*` matches any text."""
    material: MaterialName | None = None
    """Replaces the item's material."""
    mass: MassSettings | None = None
    """This body's mass."""
    contact: ContactSettings | None = None
    """Replaces the item's contact values."""
    collider: ColliderSettings | None = None
    """Replaces those of the item's collider settings that it gives."""


class ItemManifest(Settings):
    """One item. Points are in metres with Z up, before `scale` and `origin` move them."""

    source: str | None = None
    """The mesh, CAD, USD, URDF or MJCF file. Needed where the folder holds more than one."""
    unit: Unit | None = None
    """The source's length unit. Needed where the format declares none; overrides one that does."""
    up_axis: UpAxis | None = None
    """The source's up axis. Needed where the format declares none; overrides one that does."""
    scale: Scale = 1.0
    """One factor, or three along X, Y and Z once Z is up."""
    longest_side_mm: Positive | None = None
    """The real length of the bounding box's longest side, in place of `unit` and `scale`."""
    origin: Origin = "source"
    """Keep the source's origin, or move it to the centre or the bottom centre of the bounding box."""
    origin_m: Vector | None = None
    """A point that becomes the origin."""
    variants: dict[str, str] = {}
    """For a USD source, the variant to select in each variant set."""
    xacro_args: dict[str, str | bool] = {}
    """For a xacro source, the value of each argument that has no default, or should have another."""
    absent_meshes: Annotated[tuple[str, ...], OneOrMore] = ()
    """Meshes that the source names and that are left out if they do not exist; `*` matches any text."""
    on_rescale: OnRescale | None = None
    """What a stated mass does under `scale`."""
    profile: Profile = "simulation_closed_surface"
    """An `appearance_mesh` makes no solid claim and gets no physics."""
    repairs: RepairSettings = RepairSettings()
    """Which repairs may choose a shape."""
    material: MaterialName | None = None
    """A name in the material library. It supplies proposals only."""
    mass: MassSettings | None = None
    """The stated mass, density, tensor or components."""
    configurations: dict[str, Configuration] = {}
    """Named contents, each published as a USD variant and an MJCF model."""
    contact: ContactSettings | None = None
    """Friction and restitution."""
    nonvisual: NonvisualSettings | None = None
    """Thermal, acoustic and electrical properties."""
    parts: dict[str, PartSettings] = {}
    """Materials of single parts, by part name."""
    collider: ColliderSettings = ColliderSettings()
    """How the collider is made, and its tolerance."""
    bodies: dict[str, BodySettings] = {}
    """The rigid bodies of an articulated item, by name."""
    joints: dict[str, JointSettings] = {}
    """New joints, or changes to the source's, by name."""
    latches: dict[str, LatchSettings] = {}
    """States that hold a joint still, by name."""
    drives: Drives = "source"
    """`auto` proposes a position servo for each joint that has no drive."""
    planning: PlanningSettings = PlanningSettings()
    """Spheres for motion planners."""
    base: Base | None = None
    """Whether the base is fixed to the world. By default, as the source has it."""
    mates: Mates = ()
    """The items that this one goes into, onto or inside."""
    grasps: Grasps = "none"
    """Grasps to check, or `auto` to propose some."""
    grasp_set: GraspSetSettings | None = None
    """A table of many tested grasps, from every side."""
    gripper: str = "default"
    """A name under `grippers` in library.yaml."""
    runtime: str = "default"
    """A name under `runtimes` in library.yaml."""
    engines: Annotated[tuple[EngineName, ...], OneOrMore] = ("mujoco",)
    """Where the scenarios and joint trials run. They always run in MuJoCo, which checks the saved MJCF."""
    visual: VisualSettings = VisualSettings()
    """Limits on the visual triangles and the textures."""
    tasks: dict[str, Task] = {}
    """The tasks that the item must be fit for, by name."""
    observations: tuple[Observation, ...] = ()
    """Measurements of the real object, to compare with the simulation."""
    tuning: tuple[Tuning, ...] = ()
    """Numerical changes, each a recorded hypothesis."""
    acceptance: Acceptance = Acceptance()
    """Replaces the library's thresholds for this item."""
    about: About = About()
    """Author, licence, category and other facts for the package's metadata."""
    publish_evidence: bool = False
    """Whether the package holds copies of its evidence files. Otherwise it has only their names and checksums."""
    tags: tuple[str, ...] = ()
    """Words to select items by."""
    notes: str = ""
    """Free text for the catalogue and the report."""
