"""SDFormat's files, and the numbers, flags and poses in them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from afb_dag.formats.multibody.documents import parse_xml
from afb_dag.formats.screening import LARGEST_COORDINATE
from afb_dag.formats.urdf.read.values import CALLED, Element, invalid
from afb_dag.geometry.frames import frame, rotation_from_quaternion, rotation_from_rpy
from afb_dag.model.arrays import Floats

FILE = "the SDFormat file"


def sole_model(root: Element) -> Element | None:
    """PyBullet's files wrap their one model in a world. A world of several is a scene, and no item."""
    models = root.xpath("model | world/model | world/include")
    return models[0] if len(models) == 1 and models[0].tag == "model" else None


def open_model(path: Path) -> tuple[Element, int]:
    """The file's <model>, and the minor version of the format."""
    root = parse_xml(path)
    root.set(CALLED, FILE)
    if root.tag == "robot":
        raise invalid(root, f"{path.name} is a URDF, which a model cannot include", "Convert it with `gz sdf -p`.")
    model = sole_model(root)
    if root.tag not in ("sdf", "gazebo") or model is None:
        raise invalid(root, "the file does not hold exactly one <model>", "Save each model of a world by itself.")
    return model, _minor_version(root)


def listed_files(config: Path) -> list[str]:
    """A model.config lists a file for each version of the format. The newest comes last."""
    entries = sorted(parse_xml(config, config.name).iterfind("sdf"), key=_minor_version)
    return [(entry.text or "").strip() for entry in entries] or ["model.sdf"]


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


def is_true(written: str | None) -> bool:
    return (written or "").strip().lower() in ("true", "1")


def is_set(owner: Element, path: str) -> bool:
    return is_true(owner.findtext(path))


def child_text(element: Element, name: str) -> str:
    if not (found := (element.findtext(name) or "").strip()):
        raise invalid(element, f"<{element.tag}> has no <{name}>")
    return str(found)


def stated_pose(owner: Element) -> Floats:
    pose = owner.find("pose")
    if pose is None:
        return np.eye(4)
    is_quaternion = pose.get("rotation_format") == "quat_xyzw"
    numbers = values(owner, "pose", [0, 0, 0, 0, 0, 0, 1] if is_quaternion else [0] * 6)
    if not (np.abs(numbers) < LARGEST_COORDINATE).all() or (is_quaternion and not numbers[3:].any()):
        raise invalid(pose, "a <pose> is infinite, or its quaternion is zero")
    if is_quaternion:
        return frame(rotation_from_quaternion(np.roll(numbers[3:], 1)), numbers[:3])
    angles = np.radians(numbers[3:]) if is_true(pose.get("degrees")) else numbers[3:]
    return frame(rotation_from_rpy(angles), numbers[:3])


def _minor_version(element: Element) -> int:
    minor = element.get("version", "").rpartition(".")[2]
    return int(minor) if minor.isdecimal() else 0
