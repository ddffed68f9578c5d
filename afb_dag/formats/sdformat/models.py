"""An SDFormat model with its nested and included models, and the pose of each of its frames."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from afb_dag.formats.limits import check_depth, check_nodes
from afb_dag.formats.sdformat.documents import child_text, is_set, is_true, listed_files, open_model, stated_pose
from afb_dag.formats.urdf.read.paths import locate
from afb_dag.formats.urdf.read.values import Element, invalid, text
from afb_dag.model.arrays import Floats
from afb_dag.model.files import Files
from afb_dag.model.names import WORLD
from afb_dag.model.packages import GAZEBO_MARK

MODEL = "__model__"
_SCOPE = "::"


@dataclass(frozen=True, eq=False)
class ScopedModel:
    """A <model>. `prefix` goes before the names in it, and `folder` is that of its file.

    `frame` is the full name of its own frame. A merged model shares its parent's prefix, and still has its own frame.
    """

    element: Element
    prefix: str
    frame: str
    folder: str
    minor_version: int
    is_static: bool
    nested: list["ScopedModel"] = field(default_factory=list)

    def scoped(self, name: str) -> str:
        return name if name == WORLD else self.frame if name == MODEL else self.prefix + name


class ModelTree:
    """The item's frame is that of the outermost model, whose own pose only places it in a world."""

    def __init__(self, path: Path, files: Files) -> None:
        self._files = files
        self._frames: dict[str, tuple[ScopedModel, Element]] = {}
        self._poses = {MODEL: np.eye(4), WORLD: np.eye(4)}
        self._models_by_frame: dict[str, ScopedModel] = {}
        self._placement_frames: dict[str, str] = {}
        self.models: list[ScopedModel] = []
        element, version = open_model(path)
        self._add(ScopedModel(element, "", MODEL, files.relative(path.parent), version, is_set(element, "static")), 0)

    def members(self, kind: str) -> Iterator[tuple[str, ScopedModel, Element]]:
        """Each link or joint, with its full name."""
        for model in self.models:
            yield from ((model.scoped(text(each, "name")), model, each) for each in model.element.iterfind(kind))

    def item_from(self, name: str, asker: Element, depth: int = 0) -> Floats:
        """The pose of the frame with this full name."""
        name = name.removesuffix(_SCOPE + MODEL)
        if name not in self._poses:
            model, element = self._frame(name, asker, depth)
            pose = self.pose_of(element, model, _carrier(element), depth + 1)
            if name in self._placement_frames:
                pose = pose @ np.linalg.inv(self._model_from_placement(name, element, depth + 1))
            self._poses[name] = pose
        return self._poses[name]

    def pose_of(self, element: Element, model: ScopedModel, usual_base: str, depth: int = 0) -> Floats:
        """Before version 1.7, `relative_to` is called `frame`."""
        pose = element.find("pose")
        base = usual_base if pose is None else pose.get("relative_to") or pose.get("frame") or usual_base
        return np.asarray(self.item_from(model.scoped(base), element, depth) @ stated_pose(element))

    def link_of(self, name: str, asker: Element, depth: int = 0) -> str:
        """The link that a frame is attached to, or the world."""
        name = name.removesuffix(_SCOPE + MODEL)
        if name == WORLD:
            return name
        if model := self._models_by_frame.get(name):
            return _canonical_link(model)
        model, element = self._frame(name, asker, depth)
        return name if element.tag == "link" else self.link_of(model.scoped(_carrier(element)), element, depth + 1)

    def _model_from_placement(self, name: str, asker: Element, depth: int) -> Floats:
        """A model's frames refer to nothing outside it, so it can be posed by itself."""
        in_item = self._poses
        self._poses = {name: np.eye(4)}
        pose = self.item_from(self._placement_frames[name], asker, depth)
        self._poses = in_item
        return pose

    def _frame(self, name: str, asker: Element, depth: int) -> tuple[ScopedModel, Element]:
        if name not in self._frames:
            raise invalid(asker, f"there is no link, joint, frame or model {name}")
        if depth > len(self._frames):
            raise invalid(asker, f"the frame {name} is defined relative to itself")
        return self._frames[name]

    def _add(self, model: ScopedModel, depth: int) -> None:
        check_depth(depth)
        self.models.append(model)
        self._models_by_frame[model.frame] = model
        for element in model.element.iterchildren("link", "joint", "frame"):
            name = model.scoped(text(element, "name"))
            if name in self._frames and self._frames[name][1].tag == element.tag:
                raise invalid(element, f"there is already a {element.tag} called {name}", "Rename one of them.")
            # Before version 1.7 a joint could share a link's name, and nothing could refer to the joint.
            if element.tag == "link" or name not in self._frames:
                self._frames[name] = (model, element)
        for placing in model.element.iterchildren("model", "include"):
            check_nodes(len(self._frames))
            nested = self._nested(model, placing)
            model.nested.append(nested)
            placement = (placing.findtext("placement_frame") or "").strip() or nested.element.get("placement_frame")
            if placement:
                self._placement_frames[nested.frame] = nested.scoped(placement)
            if nested.prefix != model.prefix and nested.frame in self._frames:
                raise invalid(placing, f"there is already a frame called {nested.frame}", "Give it a <name>.")
            self._frames[nested.frame] = (model, nested.element if placing.find("pose") is None else placing)
            self._add(nested, depth + 1)

    def _nested(self, model: ScopedModel, placing: Element) -> ScopedModel:
        element = placing
        folder = model.folder
        version = model.minor_version
        if placing.tag == "include":
            path = self._included_file(child_text(placing, "uri"), model.folder)
            element, version = open_model(path)
            folder = self._files.relative(path.parent)
        name = (placing.findtext("name") or "").strip() or text(element, "name")
        is_static = model.is_static or is_set(element if placing.find("static") is None else placing, "static")
        if is_true(placing.get("merge")):
            frame = f"{model.prefix}_merged__{name}{MODEL}{len(self.models)}"
            return ScopedModel(element, model.prefix, frame, folder, version, is_static)
        return ScopedModel(element, f"{model.prefix}{name}{_SCOPE}", model.prefix + name, folder, version, is_static)

    def _included_file(self, uri: str, folder: str) -> Path:
        """One that is named, or the newest that a model's folder lists."""
        if uri.lower().endswith((".sdf", ".urdf")):
            return locate(uri, folder, self._files, exactly=True)[0]
        config = locate(posixpath.join(uri, GAZEBO_MARK), folder, self._files, exactly=True)[0]
        return self._files.require(config.parent / listed_files(config)[-1])


def _canonical_link(model: ScopedModel) -> str:
    """The link that a model's own frame is attached to: the one that it names, its first, or its first model's."""
    if named := model.element.get("canonical_link") or next(iter(model.element.xpath("link/@name")), ""):
        return model.scoped(named)
    return _canonical_link(model.nested[0]) if model.nested else WORLD


def _carrier(element: Element) -> str:
    """The frame that a joint, a frame, a link or a model is in, unless its pose says otherwise."""
    return child_text(element, "child") if element.tag == "joint" else element.get("attached_to") or MODEL
