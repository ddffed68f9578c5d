"""Where each thing is on a package's stage. Every layer takes its paths from here, so that their opinions meet."""

from collections.abc import Mapping
from dataclasses import dataclass

from afb_dag.model.names import exported_body_names, identifier
from afb_dag.model.scene import Scene


@dataclass(frozen=True)
class PrimPaths:
    """Each kind of thing has a scope of its own, so no name from a source can clash with one of ours.

    Bodies are siblings, because consumers disagree about nested rigid bodies. Methods take the records' names.
    """

    root: str
    body_names: Mapping[str, str]

    @classmethod
    def of(cls, item: str, scene: Scene) -> "PrimPaths":
        return cls(f"/{identifier(item)}", exported_body_names(item, (body.name for body in scene.bodies)))

    @property
    def looks(self) -> str:
        return f"{self.root}/Looks"

    def look(self, surface: str) -> str:
        return f"{self.looks}/{surface}"

    def body(self, body: str) -> str:
        return f"{self.root}/Bodies/{self.body_names[body]}"

    def visuals(self, body: str) -> str:
        return f"{self.body(body)}/Visuals"

    def part(self, body: str, part: str) -> str:
        return f"{self.visuals(body)}/{identifier(part)}"

    def collider(self, body: str, name: str) -> str:
        return f"{self.body(body)}/Colliders/{name}"

    def grasp(self, body: str, grasp: str) -> str:
        return f"{self.body(body)}/grasp_identifier_{grasp}"

    def physics_material(self, name: str) -> str:
        return f"{self.root}/PhysicsMaterials/{name}"

    def joint(self, joint: str) -> str:
        return f"{self.root}/Joints/{joint}"

    def constraint(self, kind: str, name: str) -> str:
        """`kind` is `loop`, `latch` or `tendon`."""
        return f"{self.root}/Constraints/{kind}_{name}"
