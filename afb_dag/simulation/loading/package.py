"""A package's own files as the records that the loaders take. It reads every package format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import parse

from pxr import Usd, UsdPhysics, UsdShade

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.load import saved_visuals
from afb_dag.formats.usd.read.reader import read_stage
from afb_dag.formats.usd.write.masses import VARIANT_SET
from afb_dag.model.claims import Claim
from afb_dag.model.errors import UsageError
from afb_dag.model.exports import MANIFEST, Visual, mjcf_path
from afb_dag.model.mass import BodyMass, MassRecord
from afb_dag.model.materials import Contact
from afb_dag.model.names import identifier, suggestion


@dataclass(frozen=True)
class SavedPackage:
    """`variant` is the USD's name for the chosen configuration, if there is one."""

    folder: Path
    name: str
    mjcf: Path
    variant: str | None

    @classmethod
    def at(cls, folder: Path, configuration: str | None) -> "SavedPackage":
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            name = manifest["item"]
            configurations = manifest["configurations"]
        except (OSError, ValueError, KeyError) as error:
            remedy = "Name one item's folder, such as build/released/NAME."
            raise UsageError("not_a_package", f"{folder} has no readable {MANIFEST}.", remedy) from error
        if "simulation" not in manifest:
            raise UsageError("no_physics", f"`{name}` is an appearance mesh, which has no physics to load.")
        if configuration is None:
            return cls(folder, name, folder / mjcf_path(name), None)
        if (chosen := configurations.get(identifier(configuration))) is None:
            known = suggestion(configuration, configurations)
            raise UsageError("unknown_configuration", f"`{name}` has no configuration `{configuration}`.", known)
        return cls(folder, name, folder / chosen["mjcf"], chosen["variant"])

    def item(self) -> ExportedItem:
        """From the USD, which alone holds every value. Bodies go by their exported names."""
        stage = Usd.Stage.Open(str(self.folder / f"{self.name}.usda"))
        if self.variant:
            with Usd.EditContext(stage, stage.GetSessionLayer()):
                stage.GetDefaultPrim().GetVariantSet(VARIANT_SET).SetVariantSelection(self.variant)
        scene = read_stage(stage, visuals=False).scene
        shapes = {}
        for body in (body for body in scene.bodies if body.colliders):
            scope = stage.GetDefaultPrim().GetPrimAtPath(f"Bodies/{body.name}/Colliders")
            shapes[body.name] = tuple(zip(body.colliders, map(_contact, scope.GetChildren()), strict=True))
        masses = {body.name: BodyMass(body.inertial, _unstated(body.name)) for body in scene.bodies if body.inertial}
        return ExportedItem(self.name, scene, scene.mechanism, shapes, MassRecord(masses))

    def visuals(self, item: ExportedItem) -> list[Visual]:
        """Their files are beside the MJCF."""
        return saved_visuals(parse(self.mjcf).getroot(), {body.name: body.name for body in item.scene.bodies})


def _contact(collider: Any) -> Contact:
    material = UsdShade.MaterialBindingAPI(collider).ComputeBoundMaterial("physics")[0].GetPrim()
    values = UsdPhysics.MaterialAPI(material)
    static = values.GetStaticFrictionAttr().Get()
    dynamic = values.GetDynamicFrictionAttr().Get()
    return Contact(static, dynamic, values.GetRestitutionAttr().Get(), _unstated(material.GetName()))


def _unstated(subject: str) -> Claim:
    """The loaders read values, and of a claim only its subject."""
    return Claim("contact", subject, "", "", {}, "")
