"""One body, with all that is needed to give it a mass."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from afb_dag.geometry.meshes import body_surface, face_areas
from afb_dag.model.arrays import Floats, Mesh
from afb_dag.model.errors import CheckError
from afb_dag.model.mass import Inertial
from afb_dag.model.names import SOLE_BODY
from afb_dag.model.results import Memo
from afb_dag.model.scene import Body
from afb_dag.model.settings.mass import MassLimits
from afb_dag.model.settings.materials import MaterialDefinition
from afb_dag.model.solids import RepairedMesh, Solid
from afb_dag.physics.mass.amounts import Rescale
from afb_dag.physics.mass.checks import outline
from afb_dag.physics.mass.integrate import integrate
from afb_dag.physics.mass.signature import surface_signature
from afb_dag.physics.materials.library import Material, find_material

THICKEST_WALL_M = 0.005
"""Mugs, bowls and housings have thinner walls. A solid of greater mean thickness may be the outside of a container."""


@dataclass(frozen=True, eq=False)
class RigidLink:
    """`part_materials` has the parts whose material differs from the body's."""

    body: Body
    repaired: RepairedMesh
    material_name: str | None
    part_materials: Mapping[str, str]
    custom_materials: Mapping[str, MaterialDefinition]
    rescale: Rescale
    limits: MassLimits
    memo: Memo

    @property
    def place(self) -> str:
        """The body, as messages name it."""
        return "the item" if self.body.name == SOLE_BODY else self.body.name

    @property
    def solid(self) -> Solid:
        if self.repaired.solid is None:
            raise CheckError(
                "mass_needs_solid",
                f"The mass of {self.place} cannot be integrated, because its surface encloses no solid.",
                "Allow the repair that it needs, or state `kg`, `centre_m` and `inertia_kg_m2`.",
            )
        return self.repaired.solid

    @cached_property
    def filled(self) -> Inertial:
        """The solid at 1 kg/m³."""
        return self.memo(integrate, self.solid)

    @cached_property
    def may_be_hollow(self) -> bool:
        """Whether the solid is thick enough to hide a cavity behind a wall."""
        return bool(2 * self.filled.mass_kg / face_areas(self.solid.mesh).sum() > THICKEST_WALL_M)

    @cached_property
    def hull(self) -> Mesh:
        return self.memo(outline, self.repaired.solid.mesh if self.repaired.solid else self.repaired.source)

    @cached_property
    def signature(self) -> dict[str, Any]:
        return surface_signature(body_surface(self.body))

    @cached_property
    def body_from_authored(self) -> Floats:
        return np.linalg.inv(self.body.item_from_body) @ self.rescale.item_from_authored

    def material(self, name: str | None = None) -> Material:
        """The named material, or else the body's."""
        return find_material(name or self.material_name, self.custom_materials)
