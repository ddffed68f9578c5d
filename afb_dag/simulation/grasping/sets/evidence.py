"""A grasp set as it is published: its table, what it holds for, its picture, and whether it fell short."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from afb_dag.formats.grasp_table import table_bytes
from afb_dag.geometry.render import drawing
from afb_dag.model.arrays import Mesh
from afb_dag.model.digests import sha256
from afb_dag.model.findings import Finding
from afb_dag.model.grasps import GraspSet, grasp_set_path
from afb_dag.model.plain import to_plain
from afb_dag.model.results import Result
from afb_dag.model.settings.grasps import GraspSetSettings, Gripper
from afb_dag.simulation.grasping.evaluation import NOISY_RUNS
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.grasping.sets.holding import LIMIT_SHARE
from afb_dag.simulation.grasping.sets.sampling import direction_cells
from afb_dag.simulation.grasping.sets.search import SetSearch, search_set
from afb_dag.simulation.run_log import RunContext, RunLog, significant
from afb_dag.simulation.specimen import Specimen

PICTURE = "evidence/grasp_set.png"
_MOST_DRAWN = 400
_STROKE_M = (0.03, 0.05)
"""Each grasp is drawn as this stretch of its approach, which is about where the palm is."""
_PICTURE_PX = 320
_DOT_PX = 1.5


@dataclass(frozen=True)
class SetConditions:
    """All that a set holds for. The limits are those under the loads."""

    gripper_name: str
    gripper: Gripper
    body: str
    seed: int
    force_n: float
    load_g: float
    slip_limit_mm: float
    turn_limit_deg: float
    noisy_runs: int
    context: RunContext


@dataclass(frozen=True)
class PoseShare:
    """A stable pose, by the direction of the item that points at the floor, and the passed grasps that it admits."""

    down: tuple[float, ...]
    probability: float
    admitted: int


@dataclass(frozen=True)
class SetEvidence:
    """The cells are those of approach and closing directions, each about 30 degrees wide."""

    file: str
    sha256: str
    conditions: SetConditions
    wanted: int
    passed: int
    failures: dict[str, int]
    collider_blocked: int
    cells_tried: int
    cells_passed: int
    stable_poses: tuple[PoseShare, ...]


def publish_set(specimen: Specimen, hand: Hand, gripper: str, settings: GraspSetSettings) -> Result[None]:
    search = search_set(specimen, hand, settings)
    grasps = search.grasps
    conditions = _conditions(specimen, hand, gripper, settings, search)
    table = table_bytes(grasps, to_plain(conditions))
    cells = direction_cells(grasps.item_from_grasp)
    poses = zip(grasps.world_from_item, grasps.pose_probability, grasps.admitted[grasps.passed].T, strict=True)
    evidence = SetEvidence(
        grasp_set_path(gripper),
        sha256(table),
        conditions,
        settings.count,
        int(grasps.passed.sum()),
        dict(sorted(Counter(grasps.failure[~grasps.passed].tolist()).items())),
        search.collider_blocked,
        len(set(cells)),
        len(set(cells[grasps.passed])),
        tuple(
            PoseShare(tuple((0.0 - pose[2, :3].round(4)).tolist()), significant(chance), int(admitted.sum()))
            for pose, chance, admitted in poses
        ),
    )
    findings = (_shortfall(evidence),) if evidence.passed < settings.count else ()
    figures = {"grasp_set_passed": evidence.passed, "grasp_set_tried": len(grasps.passed)}
    files = {evidence.file: table, PICTURE: _picture(specimen.assembly.surface, grasps)}
    return Result(None, findings, figures, evidence, files)


def _conditions(
    specimen: Specimen, hand: Hand, gripper: str, settings: GraspSetSettings, search: SetSearch
) -> SetConditions:
    log = RunLog("grasp_set")
    return SetConditions(
        gripper,
        hand.gripper,
        specimen.assembly.name,
        settings.seed,
        significant(search.force_n),
        settings.load_g,
        significant(LIMIT_SHARE * specimen.limits.slip_mm),
        significant(LIMIT_SHARE * specimen.limits.turn_deg),
        NOISY_RUNS,
        log.contexts[log.bind(specimen)],
    )


def _shortfall(evidence: SetEvidence) -> Finding:
    failed = sum(evidence.failures.values())
    message = f"The set has {evidence.passed} grasps that passed, and not the {evidence.wanted} that were asked for. "
    if evidence.passed or failed:
        message += f"Another {failed} failed, and the search ended when it found hardly any new grasp that holds."
    else:
        message += f"The gripper '{evidence.conditions.gripper_name}' fits around nothing that it can reach."
    remedy = "Lower `count` or `load_g` under `grasp_set`, or use a gripper that is wider, longer or stronger."
    if evidence.collider_blocked:
        remedy += f" The collider was in the way of {evidence.collider_blocked} more, which a finer one may admit."
    return Finding("grasp_set_short", "warning", message, remedy, str(evidence.wanted), str(evidence.passed))


def _picture(surface: Mesh, grasps: GraspSet) -> bytes:
    """The approaches from two sides, with a dot where each begins: first those that passed, then those that failed."""
    origins = grasps.item_from_grasp[:, :3, 3]
    approaches = grasps.item_from_grasp[:, :3, 2]
    ends, starts = (origins - back * approaches for back in _STROKE_M)
    images = []
    labels = []
    for chosen, colour, label in ((grasps.passed, drawing.GREEN, "passed"), (~grasps.passed, drawing.RED, "failed")):
        rows = np.flatnonzero(chosen)[:_MOST_DRAWN]
        for view in ("iso", "below"):
            # Marks are drawn over everything, so those that come from behind the item are left out.
            seen = rows[approaches[rows] @ drawing.VIEWS[view] < 0]
            marks = [drawing.Marks(starts[seen], colour, _DOT_PX, ends[seen])] if len(seen) else []
            camera = drawing.fit_camera(np.vstack([surface.vertices, starts]), view)
            images.append(drawing.render([drawing.Painted(surface)], camera, marks, _PICTURE_PX))
            labels.append(f"{label}, from {'above' if view == 'iso' else view}")
    return drawing.png(drawing.side_by_side(images, labels))
