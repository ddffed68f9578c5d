"""One joint from its keys in item.yaml, alone or over the source's joint of the same name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from afb_dag.geometry.frames import frame, transform_points, unit
from afb_dag.model.errors import InputError
from afb_dag.model.joints import Drive, Joint, JointKind, Mimic
from afb_dag.model.names import WORLD, identifier, suggestion
from afb_dag.model.scene import Scene
from afb_dag.model.settings.base import Settings
from afb_dag.model.settings.joints import DriveSettings, JointSettings
from afb_dag.physics.articulation.kinematics import inverse, joint_line

_JOINT_KEYS = {
    "limits": ("limits_deg", "limits_m"),
    "friction": ("friction_nm", "friction_n"),
    "damping": ("damping_nm_s_rad", "damping_n_s_m"),
    "armature": ("armature_kg_m2", "armature_kg"),
}
_DRIVE_KEYS = {
    "target": ("target_deg", "target_m"),
    "target_velocity": ("target_velocity_deg_s", "target_velocity_m_s"),
    "max_force": ("max_torque_nm", "max_force_n"),
}
_GAIN_KEYS = {
    "stiffness": ("stiffness_nm_rad", "stiffness_n_m", "stiffness_per_s2"),
    "damping": ("damping_nm_s_rad", "damping_n_s_m", "damping_per_s"),
}


def known_name(text: str, names: Collection[str], what: str, key: str) -> str:
    """The one of `names` that the user means. A source's names may have been made into identifiers."""
    if text in names:
        return text
    for name in names:
        if identifier(name) == identifier(text):
            return name
    remedy = suggestion(text, names)
    if what == "body":
        remedy += " Bodies are made from a mesh's named parts under `bodies`."
    raise InputError(f"unknown_{what}", f"`{key}` names the {what} {text}, which does not exist.", remedy)


def author_joint(scene: Scene, name: str, settings: JointSettings, source: Joint | None) -> Joint:
    """The joint with both of its local frames derived from the anchor and axis in the item's frame."""
    key = f"joints.{name}"
    if source is None:
        _require_keys(settings, key)
    inherited: JointKind = source.kind if source else "fixed"
    kind: JointKind = "revolute" if settings.type == "continuous" else settings.type or inherited
    joint = _placed(scene, source or Joint(name, kind, None, "", np.eye(4), np.eye(4), np.eye(3)[2]), settings, key)
    if source is None or kind != source.kind:
        joint = Joint(
            joint.name, kind, joint.parent, joint.child, joint.parent_from_joint, joint.child_from_joint, joint.axis
        )
    values = values_in_si(settings, _JOINT_KEYS, scene, joint, key)
    if settings.type == "continuous":
        if "limits" in values:
            raise InputError("joint_key_mismatch", f"`{key}` is continuous, but has limits.", "Remove one of the two.")
        values["limits"] = None
    elif kind != "fixed" and "limits" not in values and (source is None or kind != source.kind):
        wanted = "`limits_deg`, or `type: continuous`" if kind == "revolute" else "`limits_m`"
        raise InputError("joint_incomplete", f"`{key}` has no limits.", f"Give {wanted}.")
    if settings.drive is not None:
        values["drive"] = None if settings.drive == "none" else _drive(settings.drive, scene, joint, f"{key}.drive")
    if settings.mimic is not None:
        values["mimic"] = None if settings.mimic == "none" else Mimic(settings.mimic.joint, settings.mimic.multiplier)
    if settings.collide_with_parent is not None:
        values["collide_with_parent"] = settings.collide_with_parent
    return replace(joint, **values, origin="overridden" if source else "authored")


def values_in_si(
    settings: Settings,
    keys: Mapping[str, Sequence[str]],
    scene: Scene,
    joint: Joint,
    key: str,
    column: int | None = None,
) -> dict[str, Any]:
    """The given values by field. `keys` lists each field's key for a revolute joint, then for a prismatic one.

    Degrees become radians, and lengths along the axis grow with the item's `scale`.
    """
    column = int(joint.kind == "prismatic") if column is None else column
    stretch = 1 / np.linalg.norm(np.linalg.solve(scene.item_from_authored[:3, :3], joint_line(scene, joint)[1]))
    values = {}
    for field, names in keys.items():
        for name in (name for name in names if getattr(settings, name) is not None):
            if joint.kind == "fixed" or name != names[column]:
                remedy = "Remove it." if joint.kind == "fixed" else f"Use `{names[column]}`."
                kind = "an acceleration drive" if column == 2 else f"a {joint.kind} joint"
                raise InputError("joint_key_mismatch", f"`{key}.{name}` does not apply to {kind}.", remedy)
            is_length = field in ("limits", "position", "target", "target_velocity")
            factor = stretch if is_length else 1.0
            value = np.multiply(getattr(settings, name), np.pi / 180 if "_deg" in name else factor)
            values[field] = tuple(value.tolist()) if value.ndim else float(value)
    return values


def _require_keys(settings: JointSettings, key: str) -> None:
    needed = ["type", "parent", "child"]
    needed += {"fixed": [], None: [], "prismatic": ["axis"]}.get(settings.type, ["axis", "anchor_m"])
    if missing := [f"`{name}`" for name in needed if getattr(settings, name) is None]:
        message = f"`{key}` is not a joint of the source, and as a new joint it lacks {', '.join(missing)}."
        raise InputError("joint_incomplete", message, "Add that, or use the name of the source's joint to change it.")


def _placed(scene: Scene, joint: Joint, settings: JointSettings, key: str) -> Joint:
    """Frames that no key touches stay as the source has them, faults included."""
    if (settings.parent, settings.child, settings.anchor_m, settings.axis) == (None,) * 4:
        return joint
    poses = {body.name: body.item_from_body for body in scene.bodies}
    child = joint.child if settings.child is None else known_name(settings.child, poses, "body", f"{key}.child")
    parent = joint.parent
    if settings.parent is not None:
        on_world = settings.parent.lower() == WORLD and settings.parent not in poses
        parent = None if on_world else known_name(settings.parent, poses, "body", f"{key}.parent")
    anchor, axis = joint_line(scene, joint) if joint.child else (poses[child][:3, 3], joint.axis)
    if settings.anchor_m is not None:
        anchor = transform_points(scene.item_from_authored, settings.anchor_m)
    if settings.axis is not None:
        if not any(settings.axis):
            raise InputError("joint_incomplete", f"`{key}.axis` is zero.", "Give a direction, such as [0, 0, 1].")
        axis = unit(scene.item_from_authored[:3, :3] @ settings.axis)
    item_from_joint = frame(position=anchor)
    return replace(
        joint,
        parent=parent,
        child=child,
        parent_from_joint=item_from_joint if parent is None else inverse(poses[parent]) @ item_from_joint,
        child_from_joint=inverse(poses[child]) @ item_from_joint,
        axis=axis,
    )


def _drive(settings: DriveSettings, scene: Scene, joint: Joint, key: str) -> Drive:
    drive = joint.drive or Drive(0.0, 0.0)
    if settings.mode not in (None, drive.mode):
        drive = replace(drive, stiffness=0.0, damping=0.0, mode=settings.mode or drive.mode)
    values = values_in_si(settings, _DRIVE_KEYS, scene, joint, key)
    values |= values_in_si(settings, _GAIN_KEYS, scene, joint, key, 2 if drive.mode == "acceleration" else None)
    drive = replace(drive, **values)
    if not drive.stiffness and not drive.damping:
        raise InputError("joint_incomplete", f"`{key}` has neither stiffness nor damping.", "Give at least one.")
    return drive
