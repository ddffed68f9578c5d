"""Which of the item's collision shapes takes the contact values of which of the source's."""

from collections.abc import Sequence

import numpy as np

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.contacts import sliding_friction
from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import rotation_from_quaternion
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import shape_name
from afb_dag.model.fittings import Fitting
from afb_dag.model.markup import floats, numbers
from afb_dag.model.shapes import Convex

_BOX_KEYS = ("body", "pos", "quat", "size")
_DISTANCE_DIGITS = 5
"""Distances that agree to this many decimals of a metre are equal, so that single precision settles no tie."""


def source_contacts(item: ExportedItem) -> dict[str, dict[str, str]]:
    """The attributes of each geom, by its name. A friction that item.yaml states wins over the source's."""
    names = Names(item.model_name, item.names)
    by_body: dict[str, list[Fitting]] = {}
    for fitting in item.mechanism.fittings.of("contact") if item.mechanism.fittings else ():
        by_body.setdefault(fitting.attributes["body"], []).append(fitting)
    geoms = {}
    for body in by_body.keys() & item.shapes.keys():
        chosen = _assigned([shape for shape, _ in item.shapes[body]], by_body[body])
        for index, ((shape, contact), stated) in enumerate(zip(item.shapes[body], chosen, strict=True)):
            values = dict(stated)
            from_source = "source_file" in contact.claim.method
            if from_source or "friction" in values:
                friction = floats(values.get("friction", "1"))
                friction[0] = friction[0] if from_source else sliding_friction(contact)
                values["friction"] = numbers(friction)
            if values.get("condim") == "1" and item.package_format > 2:
                # Such a geom has friction only from what it touches, so it must not outrank that.
                values.setdefault("priority", "0")
            geoms[names.in_body(body, shape_name(index, shape))] = values
    return geoms


def _assigned(shapes: Sequence[Convex], sources: Sequence[Fitting]) -> list[dict[str, str]]:
    """Each shape takes the nearest. Stated values that no shape is nearest to, such as a thin pad's, take theirs."""
    values = [{key: text for key, text in one.attributes.items() if key not in _BOX_KEYS} for one in sources]
    if all(each == values[0] for each in values):
        return [values[0]] * len(shapes)
    corners = [convex_points(shape, segments=8) for shape in shapes]
    centres = np.array([(points.min(axis=0) + points.max(axis=0)) / 2 for points in corners])
    distances = np.array([_box_distances(source, centres) for source in sources]).round(_DISTANCE_DIGITS)
    chosen = [values[nearest] for nearest in distances.argmin(axis=0)]
    for stated, row in zip(values, distances, strict=True):
        if stated and stated not in chosen:
            chosen[int(row.argmin())] = stated
    return chosen


def _box_distances(source: Fitting, points: Floats) -> Floats:
    """Inside several boxes, a point belongs to the smallest."""
    position, turn, half_sides = (floats(source.attributes[key]) for key in _BOX_KEYS[1:])
    beyond = np.abs((points - position) @ rotation_from_quaternion(turn)) - half_sides
    outside = np.linalg.norm(np.maximum(beyond, 0), axis=1)
    return np.asarray(np.where(outside > 0, outside, -1 / (1 + np.linalg.norm(half_sides))))
