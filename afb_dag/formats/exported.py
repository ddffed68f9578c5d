"""An item as the writers take it, and as a reader gives it back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.exports import exported_inertial
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.names import SOLE_BODY, WORLD, exported_body_names, identifier, model_name, unique_identifiers
from afb_dag.model.package_format import PACKAGE_FORMAT
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.scene import Body, Scene
from afb_dag.physics.articulation.contact_filter import filtered_pairs
from afb_dag.physics.materials.assignment import Shapes, assign_contacts


def scene_reach_m(scene: Scene) -> float:
    """A bound on every coordinate that is written, in any frame."""
    offsets = [np.abs(body.item_from_body[:3, 3]).max() for body in scene.bodies]
    sizes = [np.abs(part.mesh.vertices).max() for body in scene.bodies for part in body.parts]
    return float(max(offsets) + max(sizes, default=0.0))


def body_names(item: str, bodies: Sequence[str], portable: bool) -> dict[str, str]:
    """Package format 1 named a body after the item only where the source left it unnamed."""
    if portable:
        return exported_body_names(item, bodies)
    wanted = [item] if list(bodies) == [SOLE_BODY] else bodies
    return dict(zip(bodies, unique_identifiers(wanted, reserved=[WORLD]), strict=True))


@dataclass(frozen=True, eq=False)
class ExportedItem:
    """An item's physics under its name, with contact values on each collision shape. An appearance mesh has none."""

    name: str
    scene: Scene
    mechanism: Mechanism
    shapes: Shapes
    mass: MassRecord
    package_format: int = PACKAGE_FORMAT

    @classmethod
    def of(cls, name: str, physics: ItemPhysics) -> "ExportedItem":
        if not physics.colliders:
            return cls(name, physics.scene, Mechanism(), {}, physics.masses)
        shapes = assign_contacts(physics.scene, physics.colliders, physics.materials)
        return cls(name, physics.scene, physics.mechanism, shapes, physics.masses)

    def configured(self, configuration: str | None) -> "ExportedItem":
        """The item with the masses of one configuration. None is the item without contents."""
        if configuration is None:
            return self
        return replace(self, mass=MassRecord({**self.mass.bodies, **self.mass.configurations[configuration]}))

    @property
    def portable(self) -> bool:
        """Whether its files keep to the limits of other engines and scenes. Those of package format 1 did not."""
        return self.package_format > 1

    @cached_property
    def names(self) -> dict[str, str]:
        return body_names(self.name, [body.name for body in self.scene.bodies], self.portable)

    @property
    def model_name(self) -> str:
        return model_name(self.name) if self.portable else identifier(self.name)

    @property
    def paths(self) -> PrimPaths:
        return PrimPaths(f"/{identifier(self.name)}", self.names)

    def assembly(self, bodies: Collection[str]) -> "ExportedItem":
        """Only these bodies, with what joins them."""
        whole = self.mechanism
        joints = tuple(joint for joint in whole.joints if joint.child in bodies)
        kept = {joint.name for joint in joints}
        mechanism = replace(
            whole,
            joints=tuple(j if j.mimic is None or j.mimic.joint in kept else replace(j, mimic=None) for j in joints),
            loops=tuple(loop for loop in whole.loops if all(body in bodies for body in loop.bodies)),
            tendons=tuple(tendon for tendon in whole.tendons if kept.issuperset(dict(tendon.joints))),
            latches=tuple(latch for latch in whole.latches if latch.joint in kept),
        )
        scene = replace(self.scene, bodies=tuple(body for body in self.scene.bodies if body.name in bodies))
        shapes = {body: members for body, members in self.shapes.items() if body in bodies}
        return replace(self, scene=scene, mechanism=mechanism, shapes=shapes)

    @cached_property
    def reach_m(self) -> float:
        return scene_reach_m(self.scene)

    @cached_property
    def filtered(self) -> list[tuple[str, str]]:
        return [(self.names[a], self.names[b]) for a, b in filtered_pairs(self.scene, self.mechanism)]

    def bodies(self, configuration: str | None) -> list[Body]:
        """Under their exported names, with their colliders and mass."""
        masses = self.configured(configuration).mass.bodies
        return [
            Body(
                self.names[body.name],
                (),
                body.item_from_body,
                tuple(shape for shape, _ in self.shapes.get(body.name, ())),
                exported_inertial(masses, body.name),
            )
            for body in self.scene.bodies
        ]

    @cached_property
    def exported_mechanism(self) -> Mechanism:
        joints = tuple(
            replace(joint, parent=self.names[joint.parent] if joint.parent else None, child=self.names[joint.child])
            for joint in self.mechanism.joints
        )
        loops = tuple(
            replace(loop, bodies=(self.names[loop.bodies[0]], self.names[loop.bodies[1]]))
            for loop in self.mechanism.loops
        )
        return replace(self.mechanism, joints=joints, loops=loops)
