"""Finds the bodies and parts that item.yaml names, which a scene spells as identifiers."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from afb_dag.model.errors import InputError
from afb_dag.model.names import identifier, suggestion
from afb_dag.model.scene import Scene

T = TypeVar("T")


def by_body(settings: Mapping[str, T], scene: Scene) -> dict[str, T]:
    return _by_name(settings, [body.name for body in scene.bodies if body.parts], "body")


def by_part(settings: Mapping[str, T], scene: Scene) -> dict[str, T]:
    return _by_name(settings, [part.name for body in scene.bodies for part in body.parts], "part")


def _by_name(settings: Mapping[str, T], names: Collection[str], kind: str) -> dict[str, T]:
    for name in settings:
        if identifier(name) not in names:
            raise InputError(f"unknown_{kind}", f"The source has no {kind} `{name}`.", suggestion(name, names))
    return {identifier(name): value for name, value in settings.items()}
