"""The engines that are optional installs."""

from importlib.util import find_spec

from afb_dag.model.errors import InputError

_MODULES = {"physx": "sapien", "bullet": "pybullet"}


def require_extra(engine: str) -> None:
    if find_spec(_MODULES[engine]) is None:
        raise InputError(
            "engine_missing",
            f"`engines` lists {engine}, which needs the package {_MODULES[engine]}, and that is not installed.",
            f"Run `pip install 'afb-dag[{engine}]'`, or remove it from `engines`.",
        )
