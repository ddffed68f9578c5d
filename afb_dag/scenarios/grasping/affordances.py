"""An item's grasps and push maps, with their claims, findings and evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from afb_dag.geometry import render
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.meshes import concatenate, transform_mesh
from afb_dag.model.claims import Claim
from afb_dag.model.findings import Finding
from afb_dag.model.grasps import Grasp
from afb_dag.model.names import unique_identifiers
from afb_dag.model.plain import to_plain
from afb_dag.model.results import Memo, Result
from afb_dag.model.settings.tasks import Gripper
from afb_dag.scenarios.grasping.hands import Hand
from afb_dag.scenarios.grasping.pushes import PushMap, push_map, push_picture
from afb_dag.scenarios.grasping.trying import Attempt, State, Trier
from afb_dag.scenarios.grasping.wishes import Wish, Wishes
from afb_dag.scenarios.journal import LARGE_FILM, Context, Entry, Journal
from afb_dag.scenarios.subject import Subject

_COLLIDER_FAULTS = ("collider_blocks", "collider_misses")
_MOST_PICTURES = 8


@dataclass(frozen=True)
class GraspEntry:
    """In the item's frame. `run` is kept for each declared grasp, and for the best of each search."""

    name: str
    declared: bool
    gripper: str
    body: str
    joint: str | None
    position_m: list[float]
    approach: list[float]
    closing: list[float]
    width_mm: float
    opening_mm: float
    state: State
    detail: str
    confidence: float
    run: Entry | None = None


@dataclass(frozen=True)
class Affordances:
    """The published evidence."""

    grasps: tuple[GraspEntry, ...]
    grippers: dict[str, Gripper]
    contexts: dict[str, Context]
    push_maps: tuple[PushMap, ...]


@dataclass(frozen=True, eq=False)
class _Tried:
    name: str
    wish: Wish
    subject: Subject
    hand: Hand
    attempt: Attempt


def find_affordances(
    whole: Subject, wishes: Wishes, planned: Sequence[Wish], hand_of: Callable[[str], Hand], memo: Memo
) -> Result[tuple[Grasp, ...]]:
    subjects = {assembly: replace(whole, assembly=assembly) for assembly in wishes.assemblies}
    tried, findings = [], []
    for wish in planned:
        subject, hand = subjects[wish.assembly], hand_of(wish.gripper)
        attempts = list(
            Trier(subject, hand, wish).search(wishes.candidates(wish, hand, subject.inertial.centre_m, memo))
        )
        findings += _findings(wish, attempts)
        for rank, one in enumerate(attempts, 1):
            tried.append(_Tried(wish.name if wish.declared else f"{wish.name}_{rank}", wish, subject, hand, one))
    tried = [
        replace(one, name=name) for one, name in zip(tried, unique_identifiers(t.name for t in tried), strict=True)
    ]

    journal, entries, filmed = Journal("grasps"), [], set()
    journal.bind(whole)
    for one in tried:
        entry, trial = _entry(one, wishes), one.attempt.trial
        if trial is not None and (entry.declared or (entry.state == "passed" and one.wish not in filmed)):
            filmed.add(one.wish)
            scenario = "open" if entry.joint else "grasp"
            entry = replace(entry, run=journal.record(scenario, one.subject, trial, one.name, LARGE_FILM))
        entries.append(entry)
    forces = {(wish.assembly, wish.joint): hand_of(wish.gripper).force_n for wish in planned}
    maps = [push_map(subjects[assembly], joint, force) for (assembly, joint), force in forces.items() if joint]

    files = {"evidence/grasps.png": _picture(tried)} if tried else {}
    if maps:
        files["evidence/grasps/push_map.png"] = push_picture(concatenate(a.surface for a in wishes.assemblies), maps)
    grippers = {wish.gripper: hand_of(wish.gripper).gripper for wish in planned}
    evidence = Affordances(tuple(entries), grippers, journal.contexts, tuple(map(_rounded_map, maps)))
    grasps = tuple(
        _grasp(one, entry)
        for one, entry in zip(tried, entries, strict=True)
        if entry.declared or entry.state == "passed"
    )
    figures = {"grasps_passed": sum(grasp.passed for grasp in grasps)}
    return Result(grasps, tuple(findings), figures, evidence, files | journal.files)


def _entry(one: _Tried, wishes: Wishes) -> GraspEntry:
    candidate, wish = one.attempt.candidate, one.wish
    closing, approach, position = (candidate.item_from_grasp[:3, 1:].T.round(6) + 0.0).tolist()
    return GraspEntry(
        one.name,
        wish.declared is not None,
        wish.gripper,
        (wish.declared and wish.declared.body) or wishes.nearest_body(np.array(position), [wish.assembly], wish.joint),
        wish.joint.name if wish.joint else None,
        position,
        approach,
        closing,
        round(1e3 * candidate.width_m, 2),
        round(1e3 * candidate.opening_m, 2),
        one.attempt.state,
        one.attempt.detail,
        round(one.attempt.confidence, 2),
    )


def _grasp(one: _Tried, entry: GraspEntry) -> Grasp:
    """The claim holds the frame and the gripper, and nothing that the collider decides."""
    records, candidate, pose = one.subject.records, one.attempt.candidate, one.attempt.pose
    body = next(body for body in records.scene.bodies if body.name == entry.body)
    keys = ("gripper", "body", "joint", "position_m", "approach", "closing", "width_mm")
    claim = Claim(
        "grasp",
        entry.name,
        f"grasp of {entry.width_mm:.0f} mm with the gripper '{entry.gripper}', to {'open' if entry.joint else 'lift'}",
        "declared" if entry.declared else "proposed",
        {key: getattr(entry, key) for key in keys} | {"gripper_settings": to_plain(one.hand.gripper)},
        records.meshes[entry.body].geometry_checksum,
    )
    return Grasp(
        entry.name,
        entry.body,
        np.linalg.inv(body.item_from_body) @ candidate.item_from_grasp,
        candidate.width_m,
        entry.gripper,
        entry.confidence,
        entry.state == "passed",
        claim if entry.state == "passed" else None,
        candidate.opening_m,
        entry.joint,
        None if pose is None else pose.down,
    )


def _findings(wish: Wish, attempts: Sequence[Attempt]) -> list[Finding]:
    faulty = next((one for one in attempts if one.state in _COLLIDER_FAULTS), None)
    remedy = "Use `collider.method: auto`, which keeps the path of a declared grasp free."
    if wish.declared is not None:
        only, failed = attempts[0], f"The grasp '{wish.name}' fails with the gripper '{wish.gripper}'."
        if faulty:
            return [Finding("grasp_collider_fault", "error", f"{failed} {only.detail}", remedy, place=only.place)]
        remedy = "See evidence/grasps.png. Move the grasp, or use another gripper."
        finding = Finding("grasp_failed", "warning", f"{failed} {only.detail}", remedy, place=only.place or wish.name)
        return [] if only.state == "passed" else [finding]
    if any(one.state == "passed" for one in attempts):
        return []
    purpose = f"moves '{wish.joint.name}'" if wish.joint else "lifts the item"
    why = (
        f"{len(attempts)} were tried; the first: {attempts[0].detail}"
        if attempts
        else "It fits around nothing that it can reach."
    )
    message = f"No grasp was found that {purpose} with the gripper '{wish.gripper}'. {why}"
    findings = [
        Finding("no_grasp", "info", message, "Declare a grasp, or try another gripper.", place=wish.assembly.name)
    ]
    if faulty:
        findings.append(Finding("grasp_collider_fault", "warning", faulty.detail, remedy, place=faulty.place))
    return findings


def _picture(tried: Sequence[_Tried]) -> bytes:
    """The gripper at each grasp, as it is swept: green if it passed, and red if not."""
    shown = sorted(tried, key=lambda one: one.wish.declared is None and one.attempt.state != "passed")[:_MOST_PICTURES]
    images = []
    for one in shown:
        pose, candidate = one.attempt.pose, one.attempt.candidate
        world_from_item = np.eye(4) if pose is None else pose.world_from_item
        world_from_grasp = world_from_item @ candidate.item_from_grasp
        hand = concatenate(map(convex_mesh, one.hand.stance(candidate.opening_m).blocks.shapes(world_from_grasp)))
        item = transform_mesh(world_from_item, one.wish.assembly.surface)
        across, closing, approach = world_from_grasp[:3, :3].T
        view = across * (np.sign(across @ (world_from_grasp[:3, 3] - item.vertices.mean(axis=0)) + across[2]) or 1.0)
        camera = render.fit_camera(
            np.vstack([item.vertices, hand.vertices]), view + 0.35 * closing - 0.6 * approach + [0, 0, 0.2]
        )
        colour = render.GREEN if one.attempt.state == "passed" else render.RED
        images.append(render.render([render.Painted(item), render.Painted(hand, colour)], camera, size=224))
    labels = [f"{one.name}: {one.attempt.state}" for one in shown]
    return render.png(render.side_by_side(images, labels, min(len(images), 4)))


def _rounded_map(one: PushMap) -> PushMap:
    arrays = (one.points_m, one.normals, one.pushed, one.pulled)
    return PushMap(one.joint, round(float(one.force_n), 3), *(array.round(5) + 0.0 for array in arrays))
