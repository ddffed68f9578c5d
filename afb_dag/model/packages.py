"""Where the ROS packages and Gazebo models of a workspace lie, as `rospack` and Gazebo would find them."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

ROS_MARK = "package.xml"
GAZEBO_MARK = "model.config"
_UNSEARCHED = {"CATKIN_IGNORE", "COLCON_IGNORE", "AMENT_IGNORE"}
"""ROS skips a folder that holds one of these, as colcon's `build` and `install` do."""
_NAME = re.compile(rb"<!--.*?-->|<name>\s*([\w-]+)\s*</name>", re.DOTALL)


class Packages:
    """The roots are walked once, and only when a package is asked for."""

    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = roots

    @classmethod
    def of_workspace(cls, folder: str) -> "Packages":
        """For a file in no library. A ROS workspace keeps its packages under `src`."""
        return cls([str(above) for above in Path(folder).parents if above.name == "src"][:1])

    def named(self, name: str) -> list[tuple[str, str]]:
        """Each folder of that package, as its root and the way from there."""
        return self._folders.get(name, [])

    @cached_property
    def _folders(self) -> dict[str, list[tuple[str, str]]]:
        found: dict[str, list[tuple[str, str]]] = {}
        for root in self._roots:
            for folder, below, names in os.walk(root):
                skipped = not _UNSEARCHED.isdisjoint(names)
                below[:] = [] if skipped else sorted(name for name in below if not name.startswith("."))
                if not skipped and (ROS_MARK in names or GAZEBO_MARK in names):
                    found.setdefault(_name_of(folder), []).append((root, os.path.relpath(folder, root)))
        return found


def _name_of(folder: str) -> str:
    """A ROS package names itself, and its clone's folder is often called something else."""
    try:
        stated = next(filter(None, _NAME.findall(Path(folder, ROS_MARK).read_bytes())), b"")
    except OSError:
        stated = b""
    return stated.decode() or os.path.basename(os.path.normpath(folder))
