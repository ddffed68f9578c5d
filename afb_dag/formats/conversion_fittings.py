"""Carries a source's fittings into the item's frame."""

from dataclasses import replace

import numpy as np

from afb_dag.formats.conversion_joints import reference_poses
from afb_dag.formats.multibody.findings import merged, not_represented
from afb_dag.geometry.frames import (
    frame,
    pose_frame,
    pose_vector,
    transform_points,
)
from afb_dag.model.arrays import Floats
from afb_dag.model.fittings import Fitting
from afb_dag.model.markup import floats, numbers
from afb_dag.model.scene import Scene

_MOVING = ("joint", "coupling", "equality", "actuator")
_ANCHORED = ("weld", "connect")
_REMEDY = "Make that change in the source file instead."


def convert_fittings(stored: Scene, scene: Scene, item_from_stored: Floats, turn: Floats) -> Scene:
    """`scene` is `stored` converted, but for its fittings. Those with lengths of their own cannot be scaled."""
    fittings = stored.mechanism.fittings
    if not fittings or np.array_equal(item_from_stored, np.eye(4)):
        return scene
    mover = _Mover(stored, scene, item_from_stored, turn)
    scaled = not np.allclose(item_from_stored[:3, :3], turn)
    kept = []
    lost = []
    for one in fittings.elements:
        stretches = one.section == "tendon" or (
            one.section in _MOVING and not mover.slides.isdisjoint(one.references())
        )
        if (scaled and stretches) or (one.section == "equality" and one.tag in _ANCHORED):
            lost.append(not_represented("what holds lengths that `scale` or `origin` changes", str(one), _REMEDY))
        else:
            kept.append(mover.moved(one))
    mechanism = replace(scene.mechanism, fittings=replace(fittings, elements=tuple(kept)))
    return replace(scene, mechanism=mechanism, findings=scene.findings + merged(lost))


class _Mover:
    def __init__(self, stored: Scene, scene: Scene, item_from_stored: Floats, turn: Floats) -> None:
        self._item_from_stored = item_from_stored
        self._turn = turn
        self._old = reference_poses(stored.bodies)
        self._new = reference_poses(scene.bodies)
        self._stretch = float(np.cbrt(abs(np.linalg.det(item_from_stored[:3, :3]))))
        self.slides = {("joint", joint.name) for joint in stored.mechanism.joints if joint.kind == "prismatic"}

    def moved(self, one: Fitting) -> Fitting:
        stated = one.attributes
        if one.section == "keyframe":
            return replace(one, children=tuple(map(self._entry, one.children)))
        if "gravity" in stated:
            return one.setting(gravity=numbers(self._turn @ floats(stated["gravity"])))
        if one.section not in ("mounted", "contact") or (body := stated.get("body")) not in self._old:
            return one
        placed = self._old[body] @ pose_frame(floats(f"{stated['pos']} {stated['quat']}"))
        pose = pose_vector(np.linalg.inv(self._new[body]) @ self._carried(placed))
        size = {"size": numbers(floats(stated["size"]) * self._stretch)} if "size" in stated else {}
        return one.setting(pos=numbers(pose[:3]), quat=numbers(pose[3:]), **size)

    def _entry(self, entry: Fitting) -> Fitting:
        stated = entry.attributes
        if ("joint", entry.joint) in self.slides:
            return entry.setting(**{key: numbers(floats(stated[key]) * self._stretch) for key in ("qpos", "qvel")})
        if (body := stated.get("body", "")) not in self._old:
            return entry
        old_from_new = np.linalg.inv(self._carried(self._old[body])) @ self._new[body]
        pose = pose_vector(self._carried(pose_frame(floats(stated["qpos"]))) @ old_from_new)
        velocity = floats(stated["qvel"])
        moved = [*self._item_from_stored[:3, :3] @ velocity[:3], *velocity[3:] @ old_from_new[:3, :3]]
        return entry.setting(qpos=numbers(pose), qvel=numbers(moved))

    def _carried(self, placed: Floats) -> Floats:
        return frame(self._turn @ placed[:3, :3], transform_points(self._item_from_stored, placed[:3, 3]))
