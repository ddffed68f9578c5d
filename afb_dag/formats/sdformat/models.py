"""An SDFormat model with its nested and included models, and the pose of each of its frames."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from afb_dag.formats.limits import check_depth, check_nodes
from afb_dag.formats.multibody.documents import parse_xml
from afb_dag.formats.screening import LARGEST_COORDINATE
from afb_dag.formats.urdf.read.paths import locate
from afb_dag.formats.urdf.read.values import CALLED, Element, invalid, text
from afb_dag.geometry.frames import frame, rotation_from_quaternion, rotation_from_rpy
from afb_dag.model.arrays import Floats
from afb_dag.model.files import Files

WORLD = "world"
MODEL = "__model__"
FILE = "the SDFormat file"
_SCOPE = "::"


def values(owner: Element | None, path: str, default: Sequence[float]) -> Floats:
    """The numbers in the text of the element at `path`: as many as `default` has."""
    element = None if owner is None else owner.find(path)
    if element is None or not (element.text or "").strip():
        return np.array(default, dtype=np.float64)
    try:
        found = np.array(element.text.split(), dtype=np.float64)
    except ValueError:
        found = np.empty(0)
    if len(found) != len(default) or np.isnan(found).any():
        raise invalid(element, f'<{element.tag}> must hold {len(default)} numbers, not "{element.text.strip()}"')
    return found


def value(owner: Element | None, path: str, default: float = 0.0) -> float:
    return float(values(owner, path, [default])[0])


def is_set(owner: Element, path: str) -> bool:
    return (owner.findtext(path) or "").strip().lower() in ("true", "1")


def child_text(element: Element, name: str) -> str:
    if not (found := (element.findtext(name) or "").strip()):
        raise invalid(element, f"<{element.tag}> has no <{name}>")
    return str(found)


@dataclass(frozen=True, eq=False)
class ScopedModel:
    """A <model>. `prefix` goes before the names in it, and `folder` is that of its file."""

    element: Element
    prefix: str
    folder: str
    minor_version: int
    is_static: bool

    def scoped(self, name: str) -> str:
        return name if name == WORLD else self.prefix + name


class ModelTree:
    """The item's frame is that of the outermost model, whose own pose only places it in a world."""

    def __init__(self, path: Path, files: Files) -> None:
        self._files = files
        self._frames: dict[str, tuple[ScopedModel, Element]] = {}
        self._poses = {MODEL: np.eye(4), WORLD: np.eye(4)}
        self._models_by_frame: dict[str, ScopedModel] = {}
        self.models: list[ScopedModel] = []
        element, version = _open_model(path)
        self._add(ScopedModel(element, "", files.relative(path.parent), version, is_set(element, "static")), 0)

    def members(self, kind: str) -> Iterator[tuple[str, ScopedModel, Element]]:
        """Each link or joint, with its full name."""
        for model in self.models:
            yield from ((model.scoped(text(each, "name")), model, each) for each in model.element.iterfind(kind))

    def item_from(self, name: str, asker: Element, depth: int = 0) -> Floats:
        """The pose of the frame with this full name."""
        if name not in self._poses:
            model, element = self._frame(name, asker, depth)
            self._poses[name] = self.pose_of(element, model, _carrier(element), depth + 1)
        return self._poses[name]

    def pose_of(self, element: Element, model: ScopedModel, usual_base: str, depth: int = 0) -> Floats:
        base = next(iter(element.xpath("pose/@relative_to[. != '']")), usual_base)
        return np.asarray(self.item_from(model.scoped(base), element, depth) @ _stated_pose(element))

    def link_of(self, name: str, asker: Element, depth: int = 0) -> str:
        """The link that a frame is attached to, or the world."""
        if name == WORLD:
            return name
        if model := self._models_by_frame.get(name):
            links = (full for full, _, _ in self.members("link") if full.startswith(model.prefix))
            canonical = model.element.get("canonical_link")
            return model.scoped(canonical) if canonical else next(links, WORLD)
        model, element = self._frame(name, asker, depth)
        return name if element.tag == "link" else self.link_of(model.scoped(_carrier(element)), element, depth + 1)

    def _frame(self, name: str, asker: Element, depth: int) -> tuple[ScopedModel, Element]:
        if name not in self._frames:
            raise invalid(asker, f"there is no link, joint, frame or model {name}")
        if depth > len(self._frames):
            raise invalid(asker, f"the frame {name} is defined relative to itself")
        return self._frames[name]

    def _add(self, model: ScopedModel, depth: int) -> None:
        check_depth(depth)
        self.models.append(model)
        self._models_by_frame |= dict.fromkeys((model.prefix + MODEL, model.prefix.removesuffix(_SCOPE)), model)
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
            if placing.find("placement_frame") is not None or nested.element.get("placement_frame"):
                raise invalid(placing, "`placement_frame` is not read", "Give the pose of the model's own frame.")
            posed = nested.element if placing.find("pose") is None else placing
            self._frames |= dict.fromkeys((nested.prefix + MODEL, nested.prefix.removesuffix(_SCOPE)), (model, posed))
            self._add(nested, depth + 1)

    def _nested(self, model: ScopedModel, placing: Element) -> ScopedModel:
        element = placing
        folder = model.folder
        version = model.minor_version
        if placing.tag == "include":
            path = self._included_file(child_text(placing, "uri"), model.folder)
            element, version = _open_model(path)
            folder = self._files.relative(path.parent)
        name = (placing.findtext("name") or "").strip() or text(element, "name")
        is_static = model.is_static or is_set(placing, "static") or is_set(element, "static")
        return ScopedModel(element, f"{model.prefix}{name}{_SCOPE}", folder, version, is_static)

    def _included_file(self, uri: str, folder: str) -> Path:
        """One that is named, or the newest that a model's folder lists."""
        if uri.lower().endswith(".sdf"):
            return locate(uri, folder, self._files, exactly=True)[0]
        config = locate(posixpath.join(uri, "model.config"), folder, self._files, exactly=True)[0]
        return self._files.require(config.parent / listed_files(config)[-1])


def listed_files(config: Path) -> list[str]:
    """A model.config lists a file for each version of the format. The newest comes last."""
    entries = sorted(parse_xml(config, config.name).iterfind("sdf"), key=_minor_version)
    return [(entry.text or "").strip() for entry in entries] or ["model.sdf"]


def _carrier(element: Element) -> str:
    """The frame that a joint, a frame, a link or a model is in, unless its pose says otherwise."""
    return child_text(element, "child") if element.tag == "joint" else element.get("attached_to") or MODEL


def _stated_pose(owner: Element) -> Floats:
    pose = owner.find("pose")
    if pose is None:
        return np.eye(4)
    is_quaternion = pose.get("rotation_format") == "quat_xyzw"
    numbers = values(owner, "pose", [0, 0, 0, 0, 0, 0, 1] if is_quaternion else [0] * 6)
    if not (np.abs(numbers) < LARGEST_COORDINATE).all() or (is_quaternion and not numbers[3:].any()):
        raise invalid(pose, "a <pose> is infinite, or its quaternion is zero")
    if is_quaternion:
        return frame(rotation_from_quaternion(np.roll(numbers[3:], 1)), numbers[:3])
    angles = np.radians(numbers[3:]) if pose.get("degrees") in ("true", "1") else numbers[3:]
    return frame(rotation_from_rpy(angles), numbers[:3])


def _minor_version(element: Element) -> int:
    minor = element.get("version", "").rpartition(".")[2]
    return int(minor) if minor.isdecimal() else 0


def _open_model(path: Path) -> tuple[Element, int]:
    root = parse_xml(path)
    root.set(CALLED, FILE)
    models = root.findall("model")
    if root.tag not in ("sdf", "gazebo") or len(models) != 1:
        raise invalid(root, "the file does not hold exactly one <model>", "Save each model of a world by itself.")
    return models[0], _minor_version(root)
