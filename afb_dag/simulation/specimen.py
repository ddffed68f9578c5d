"""What the scenarios test, and what the records say that it should be."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import mujoco
import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.write.runtime import with_source_options
from afb_dag.formats.mjcf.write.source_contacts import source_contacts
from afb_dag.formats.mjcf.write.writer import write_mjcf
from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.meshes import concatenate, extent, transform_mesh
from afb_dag.geometry.spatial.stable_poses import Resting
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.exports import MjcfModel, exported_inertial
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.markup import floats
from afb_dag.model.mass import Inertial
from afb_dag.model.materials import Contact
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.scene import Scene
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.articulation.kinematics import moving_joints, roots
from afb_dag.physics.mass.inertia import combine, transform_inertial
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.engines.in_mujoco import Mujoco
from afb_dag.simulation.softness import Softness
from afb_dag.simulation.staging import Floor, Staging
from afb_dag.simulation.world import Engine


@dataclass(frozen=True, eq=False)
class Assembly:
    """The bodies that hang together, root first, in the item's frame and reference pose.

    `surfaces` has the visual surface of each body that has one. A `fixed` assembly is all that hangs on the world.
    """

    bodies: tuple[str, ...]
    fixed: bool
    joints: tuple[Joint, ...]
    surfaces: Mapping[str, Mesh]

    @property
    def name(self) -> str:
        return self.bodies[0]

    @cached_property
    def surface(self) -> Mesh:
        return concatenate(self.surfaces.values())

    @cached_property
    def size_m(self) -> float:
        return float(extent(self.surface.vertices).max())


def assemblies(scene: Scene, mechanism: Mechanism, meshes: Mapping[str, RepairedMesh]) -> list[Assembly]:
    """Every assembly that can be seen, the largest first."""
    groups: dict[str | None, list[str]] = {}
    for body, root in roots(scene, mechanism).items():
        groups.setdefault(root, []).append(body)
    poses = {body.name: body.item_from_body for body in scene.bodies}
    found = [
        Assembly(
            tuple(sorted(bodies, key=lambda body: body != root)),
            root is None,
            tuple(joint for joint in moving_joints(mechanism) if joint.child in bodies),
            {body: transform_mesh(poses[body], meshes[body].source) for body in bodies if body in meshes},
        )
        for root, bodies in groups.items()
    ]
    return sorted((assembly for assembly in found if assembly.surfaces), key=lambda assembly: -assembly.size_m)


def write_model(physics: ItemPhysics, simulation: SimulationSettings) -> MjcfModel:
    """The XML that these records give, without its looks and sites."""
    return write_mjcf(ExportedItem.of("item", physics), simulation)


@dataclass(frozen=True, eq=False)
class Specimen:
    """One assembly of a saved model under the runtime named `context`. Unless `replaced`, it was saved with that.

    In MuJoCo, `runtime` takes on the source's own options, as the saved model has.
    """

    model: MjcfModel
    context: str
    runtime: Runtime
    assembly: Assembly
    physics: ItemPhysics
    limits: ScenarioLimits
    replaced: bool = False
    other_engine: Engine | None = None
    """Where it is tested, unless that is MuJoCo."""

    def __post_init__(self) -> None:
        if (fittings := self.physics.mechanism.fittings) and not self.other_engine:
            object.__setattr__(self, "runtime", with_source_options(self.runtime, fittings.of("option")))

    @cached_property
    def in_mujoco(self) -> Mujoco:
        return Mujoco(self.model, self.runtime, self.replaced)

    @property
    def engine(self) -> Engine:
        return self.other_engine or self.in_mujoco

    def spec(self, *, locked: bool = True, free: bool = True, floor: bool = False) -> mujoco.MjSpec:
        """The assembly's MJCF. Locking welds its joints; unless `free`, its base is held."""
        staging = Staging(self.assembly.bodies, locked, "free" if free else "held", Floor() if floor else None)
        return self.in_mujoco.spec(staging)

    def floor(self, thickness_m: float | None = None) -> Floor:
        return Floor(thickness_m, half_side_m=4 * self.assembly.size_m + 1, like=self.bearing)

    @property
    def standoff_m(self) -> float:
        """The gap at which the engine's contacts begin to push."""
        margins = (float(geom.get("margin", self.runtime.margin_mm / 1e3)) for geom in self._geoms)
        return 0.0 if self.other_engine else max(margins)

    @property
    def resting_depth_m(self) -> float:
        """How far its softest contact lets it sink under its own weight."""
        return max(Softness.of_geom(geom, self.runtime).give() for geom in self._geoms)

    @property
    def settling_s(self) -> float:
        return max(Softness.of_geom(geom, self.runtime).settling_s for geom in self._geoms)

    @cached_property
    def _geoms(self) -> list[Mapping[str, str]]:
        """Each set of contact values that the source gives some of the assembly's colliders in the MJCF."""
        fittings = self.physics.mechanism.fittings
        if self.other_engine or not (fittings and fittings.of("contact")):
            return [{}]
        stated = source_contacts(ExportedItem.of("item", self.physics).assembly(self.assembly.bodies)).values()
        return [dict(each) for each in dict.fromkeys(tuple(geom.items()) for geom in stated)] or [{}]

    @cached_property
    def heaviest(self) -> str:
        return max(self.assembly.bodies, key=lambda body: exported_inertial(self.physics.masses.bodies, body).mass_kg)

    @cached_property
    def inertial(self) -> Inertial:
        """The recorded mass properties of the locked assembly, in the item's frame."""
        return combine(
            [
                transform_inertial(body.item_from_body, exported_inertial(self.physics.masses.bodies, body.name))
                for body in self.physics.scene.bodies
                if body.name in self.assembly.bodies
            ]
        )

    @cached_property
    def resting(self) -> Resting:
        return Resting(self.assembly.surface.vertices, self.inertial.centre_m)

    @cached_property
    def contacts(self) -> list[Contact]:
        """The recorded values of each body, and of each part that has its own."""
        materials = self.physics.materials
        bodies = self.assembly.surfaces
        parts = [part.name for body in self.physics.scene.bodies if body.name in bodies for part in body.parts]
        return [materials.bodies[body] for body in bodies] + [materials.parts[p] for p in parts if p in materials.parts]

    @cached_property
    def bearing(self) -> tuple[Contact, ...]:
        """The values of the colliders on which it stands, or which are within its tolerance of the floor."""
        if len({(one.static_friction, one.dynamic_friction) for one in self.contacts}) == 1:
            return tuple(self.contacts)
        item = ExportedItem.of("item", self.physics).assembly(self.assembly.bodies)
        ups = {body.name: (self.resting.home.world_from_item @ body.item_from_body)[2] for body in item.scene.bodies}
        heights = [
            ((convex_points(shape) @ ups[body][:3]).min() + ups[body][3], contact)
            for body, shapes in item.shapes.items()
            for shape, contact in shapes
        ]
        reach = min(height for height, _ in heights) + self.tolerance_m + self.resting_depth_m
        return tuple(contact for height, contact in heights if height <= reach)

    @property
    def source_frictions(self) -> list[float]:
        """The records have one friction for each body, where the colliders of an MJCF source may have several."""
        return [float(floats(geom["friction"])[0]) for geom in self._geoms if "friction" in geom]

    @property
    def frictions(self) -> Floats:
        return np.array([*(contact.dynamic_friction for contact in self.contacts), *self.source_frictions])

    @property
    def restitution(self) -> float:
        return self.contacts[0].restitution

    @property
    def fall_time_s(self) -> float:
        """The time scale of rocking and toppling, which grows with the root of the size."""
        return float(np.sqrt(self.assembly.size_m / GRAVITY))

    @property
    def tolerance_m(self) -> float:
        return max(self.physics.colliders[body].tolerance_m for body in self.assembly.surfaces)
