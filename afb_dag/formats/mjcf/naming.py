"""Names in the MJCF."""

from collections.abc import Mapping
from dataclasses import dataclass

from afb_dag.model.names import exported_body_names, model_name
from afb_dag.model.scene import Scene


@dataclass(frozen=True)
class Names:
    """Bodies and joints are named as in the USD. All else starts with the item's name, to share a scene with others."""

    item: str
    bodies: Mapping[str, str]

    @classmethod
    def of(cls, item: str, scene: Scene) -> "Names":
        return cls(model_name(item), exported_body_names(item, (body.name for body in scene.bodies)))

    def in_item(self, name: str) -> str:
        return f"{self.item}.{name}"

    def in_body(self, body: str, name: str) -> str:
        return self.in_item(name if len(self.bodies) == 1 else f"{self.bodies[body]}.{name}")

    def carrier(self, body: str) -> str:
        return self.in_body(body, "carrier")
