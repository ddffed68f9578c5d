"""An item's grasps and push maps, with their claims, findings and evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from afb_dag.geometry.meshes import concatenate
from afb_dag.model.claim_values import GraspValues, Triple
from afb_dag.model.claims import Claim
from afb_dag.model.grasps import Grasp
from afb_dag.model.names import unique_identifiers
from afb_dag.model.plain import to_plain
from afb_dag.model.results import Memo, Result
from afb_dag.model.settings.grasps import Gripper
from afb_dag.model.settings.tasks import ScenarioLimits
from afb_dag.simulation.grasping.evaluation import GraspEvaluator, GraspState
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.grasping.planning import GraspPlanner, GraspRequest
from afb_dag.simulation.grasping.pushes import PushMap, push_map, push_picture
from afb_dag.simulation.grasping.report import NamedAttempt, grasp_findings, grasp_picture
from afb_dag.simulation.run_log import LARGE_FILM, RunContext, RunEntry, RunLog
from afb_dag.simulation.specimen import Specimen


@dataclass(frozen=True)
class GraspEntry:
    """In the item's frame. `run` is kept for each declared grasp, and for the best of each search."""

    name: str
    declared: bool
    gripper: str
    body: str
    joint: str | None
    position_m: Triple
    approach: Triple
    closing: Triple
    width_mm: float
    opening_mm: float
    state: GraspState
    detail: str
    confidence: float
    run: RunEntry | None


@dataclass(frozen=True)
class Affordances:
    """The published evidence."""

    grasps: tuple[GraspEntry, ...]
    grippers: dict[str, Gripper]
    contexts: dict[str, RunContext]
    push_maps: tuple[PushMap, ...]
    limits: ScenarioLimits


def find_affordances(
    largest: Specimen,
    planner: GraspPlanner,
    planned: Sequence[GraspRequest],
    hand_of: Callable[[str], Hand],
    memo: Memo,
) -> Result[tuple[Grasp, ...]]:
    specimens = {assembly: replace(largest, assembly=assembly) for assembly in planner.assemblies}
    named: list[NamedAttempt] = []
    findings = []
    for request in planned:
        specimen = specimens[request.assembly]
        hand = hand_of(request.gripper)
        candidates = planner.candidates(request, hand, specimen.inertial.centre_m, memo)
        attempts = GraspEvaluator(specimen, hand, request).search(candidates)
        findings += grasp_findings(request, [one for one in attempts if one.state != "not_tried"], largest.limits)
        best = next((attempt for attempt in attempts if attempt.state == "passed" or request.declared), None)
        wanted = [request.name] if request.declared else [f"{request.name}_{rank + 1}" for rank in range(len(attempts))]
        for name, attempt in zip(unique_identifiers(wanted, [one.name for one in named]), attempts, strict=True):
            named.append(NamedAttempt(name, request, specimen, hand, attempt, attempt is best))

    log = RunLog("grasps")
    log.bind(largest)
    entries = [_entry(one, planner, log) for one in named]
    forces = {(request.assembly, request.joint): hand_of(request.gripper).force_n for request in planned}
    maps = [push_map(specimens[assembly], joint, force) for (assembly, joint), force in forces.items() if joint]

    tried = [one for one in named if one.attempt.state != "not_tried"]
    files = {"evidence/grasps.png": grasp_picture(tried)} if tried else {}
    if maps:
        files["evidence/grasps/push_map.png"] = push_picture(concatenate(a.surface for a in planner.assemblies), maps)
    grippers = {request.gripper: hand_of(request.gripper).gripper for request in planned}
    published = tuple(entry for entry in entries if entry.state != "not_tried")
    evidence = Affordances(published, grippers, log.contexts, tuple(map(_rounded_map, maps)), largest.limits)
    grasps = tuple(_grasp(one, entry) for one, entry in zip(named, entries, strict=True))
    figures = {"grasps_passed": sum(grasp.passed for grasp in grasps)}
    return Result(grasps, tuple(findings), figures, evidence, files | log.files)


def _entry(one: NamedAttempt, planner: GraspPlanner, log: RunLog) -> GraspEntry:
    candidate = one.attempt.candidate
    trial = one.attempt.trial
    request = one.request
    scenario = "open" if request.joint else "grasp"
    closing, approach, position = map(tuple, (candidate.item_from_grasp[:3, 1:].T.round(6) + 0.0).tolist())
    stated_body = request.declared.body if request.declared else None
    return GraspEntry(
        one.name,
        request.declared is not None,
        request.gripper,
        stated_body or planner.nearest_body(np.array(position), [request.assembly], request.joint),
        request.joint.name if request.joint else None,
        position,
        approach,
        closing,
        round(1e3 * candidate.width_m, 2),
        round(1e3 * candidate.opening_m, 2),
        one.attempt.state,
        one.attempt.detail,
        round(one.attempt.confidence, 2),
        log.record(scenario, one.specimen, trial, one.name, LARGE_FILM) if trial and one.best else None,
    )


def _grasp(one: NamedAttempt, entry: GraspEntry) -> Grasp:
    """The claim holds the frame and the gripper, and nothing that the collider decides."""
    physics = one.specimen.physics
    passed = entry.state == "passed"
    in_reserve = not passed and not entry.declared
    candidate = one.attempt.candidate
    pose = one.attempt.pose
    body = next(body for body in physics.scene.bodies if body.name == entry.body)
    axes = (entry.position_m, entry.approach, entry.closing)
    values = GraspValues(entry.gripper, entry.body, entry.joint, *axes, entry.width_mm, to_plain(one.hand.gripper))
    claim = Claim(
        "grasp",
        entry.name,
        f"grasp of {entry.width_mm:.0f} mm with the gripper '{entry.gripper}', to {'open' if entry.joint else 'lift'}",
        "declared" if entry.declared else "proposed",
        to_plain(values),
        physics.meshes[entry.body].geometry_checksum,
        optional=in_reserve,
    )
    return Grasp(
        entry.name,
        entry.body,
        np.linalg.inv(body.item_from_body) @ candidate.item_from_grasp,
        candidate.width_m,
        entry.gripper,
        entry.confidence,
        passed,
        claim if passed or in_reserve else None,
        candidate.opening_m,
        entry.joint,
        None if pose is None else pose.down,
        one.attempt.trial is not None and not in_reserve,
    )


def _rounded_map(one: PushMap) -> PushMap:
    arrays = (one.points_m, one.normals, one.pushed, one.pulled)
    return PushMap(one.joint, round(float(one.force_n), 3), *(array.round(5) + 0.0 for array in arrays))
