"""Turns scans, CAD parts and URDFs into OpenUSD and MuJoCo packages with measured evidence."""

from importlib import import_module
from typing import Any

_HOMES = {
    "AfbError": "model.errors",
    "ITEMS": "assets.names",
    "Outputs": "engine.outputs",
    "UsageError": "model.errors",
    "apply_sample": "physics.mass.randomise",
    "build": "api",
    "check": "checks.inspection.judge",
    "decompose": "physics.collision.decompose",
    "item_partitions": "assets.names",
    "joint_from_meshes": "physics.articulation.from_motion",
    "joint_from_poses": "physics.articulation.from_motion",
    "library_definitions": "definitions",
    "load": "simulation.loading.load",
    "load_catalog": "engine.catalog",
    "load_grasps": "formats.grasp_table",
    "sample": "randomisation",
    "verify_package": "checks.verification.verify",
}
"""The module of each public name. It is imported on first use, so that `import afb_dag` loads nothing heavy."""
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'afb_dag' has no attribute {name!r}")
    return getattr(import_module(f"afb_dag.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
