"""Shares a rigid source's named parts out among the bodies that item.yaml lists."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from afb_dag.formats.faults import left_out
from afb_dag.model.errors import InputError
from afb_dag.model.scene import Body, Scene

LISTED_NAMES = 40


def partition(scene: Scene, body_parts: Mapping[str, Sequence[str]], written: Sequence[str]) -> Scene:
    """Patterns match a part's name or the one `written` in the source.

    A whole name wins over a pattern with `*`, and that over a lone `*`, which so takes whatever is left.
    """
    if not body_parts:
        return scene
    if len(scene.bodies) > 1:
        raise InputError(
            "parts_of_articulated_source",
            f"The source already has bodies ({_listed([body.name for body in scene.bodies])}), "
            "so its parts cannot be shared out again.",
            "Remove `parts` from the entries under `bodies`.",
        )
    whole = scene.bodies[0]
    owners = _owners([part.name for part in whole.parts], written, body_parts)
    bodies = tuple(
        Body(name, tuple(part for part in whole.parts if owners[part.name] == name), whole.item_from_body)
        for name in body_parts
    )
    findings = scene.findings
    if whole.inertial or whole.colliders:
        findings += (left_out("the source's own mass and colliders, which describe the undivided body"),)
    # All that a lone body can have is a joint to the world, which now holds the first body.
    joints = tuple(replace(joint, child=bodies[0].name) for joint in scene.mechanism.joints)
    stated = scene.mechanism.fittings
    fittings = stated.renamed({whole.name: bodies[0].name}, {}) if stated else None
    mechanism = replace(scene.mechanism, joints=joints, fittings=fittings)
    return replace(scene, bodies=bodies, mechanism=mechanism, findings=findings)


def _owners(names: Sequence[str], written: Sequence[str], body_parts: Mapping[str, Sequence[str]]) -> dict[str, str]:
    known = f"The source's parts are: {_listed(names)}."
    bids: dict[str, list[tuple[int, str]]] = {name: [] for name in names}
    for body, patterns in body_parts.items():
        for pattern in patterns:
            matches = re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch
            found = [name for name, text in zip(names, written, strict=True) if matches(name) or matches(text)]
            if not found:
                message = f"The body {body} asks for the part `{pattern}`, and there is none. {known}"
                raise InputError("unknown_part", message, "Correct the name under `bodies` in item.yaml.")
            for name in found:
                bids[name].append((("*" in pattern) + (pattern == "*"), body))
    if unclaimed := [name for name in names if not bids[name]]:
        message = f"These parts belong to no body: {_listed(unclaimed)}. {known}"
        raise InputError("part_without_body", message, 'List them under a body\'s `parts`; "*" takes all the rest.')
    owners = {name: _winner(name, offers) for name, offers in bids.items()}
    if empty := [body for body in body_parts if body not in owners.values()]:
        message = f"Other bodies take every part that the body {empty[0]} asks for. {known}"
        raise InputError("body_without_parts", message, "Give it a part of its own, or remove it.")
    return owners


def _winner(part: str, bids: Sequence[tuple[int, str]]) -> str:
    first, *rivals = dict.fromkeys(body for rank, body in bids if rank == min(bids)[0])
    if rivals:
        message = f"The part {part} is claimed by both {first} and {rivals[0]}."
        raise InputError("part_in_two_bodies", message, "Name it in full under one body only.")
    return first


def _listed(names: Sequence[str]) -> str:
    more = len(names) - LISTED_NAMES
    return ", ".join(names[:LISTED_NAMES]) + (f" and {more} more" if more > 0 else "")
