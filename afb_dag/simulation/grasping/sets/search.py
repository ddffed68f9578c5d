"""Trying sampled grasps until enough have passed, each as it stands and then under pose noise."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.grasps import GraspSet
from afb_dag.model.settings.grasps import GraspSetSettings
from afb_dag.simulation.grasping.evaluation import NOISY_RUNS, perturbed
from afb_dag.simulation.grasping.fitting import Candidate, near
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.grasping.sets.holding import Hold, HoldingRig
from afb_dag.simulation.grasping.sets.sampling import APART_M, APART_RAD, Sampler
from afb_dag.simulation.specimen import Specimen

_BATCH = 100
_LEAST_BATCH = 16
"""Near the end, a batch is only as large as the number of grasps that are still wanted."""
_PATIENCE = 1000
_LEAST_PASSES = 10
"""The search ends once the last thousand grasps gave fewer than ten passes."""
_NEIGHBOURHOOD = 2.5
"""The runs of grasps within this many times the least spacing count toward a grasp's confidence."""


@dataclass(eq=False)
class _Tried:
    """`holds` are the grasp's runs, which end with the first that fails. The first of them has no noise."""

    candidate: Candidate
    holds: list[Hold] = field(default_factory=list)

    @property
    def failure(self) -> str:
        return self.holds[0].failure or ("fragile" if self.holds[-1].failure else "")


@dataclass(frozen=True, eq=False)
class SetSearch:
    """`collider_blocked` counts the grasps that the visual surface allows and the collider does not."""

    grasps: GraspSet
    force_n: float
    collider_blocked: int


def search_set(specimen: Specimen, hand: Hand, settings: GraspSetSettings) -> SetSearch:
    sampling, noise = np.random.default_rng(settings.seed).spawn(2)
    rig = HoldingRig(specimen, hand, settings.load_g)
    sampler = Sampler(specimen.assembly.surface, rig.collider, specimen.inertial.centre_m, hand, sampling)
    candidates = sampler.candidates()
    tried: list[_Tried] = []
    wanted = settings.count
    while wanted and not _is_spent(tried):
        batch = [_Tried(one) for one in islice(candidates, min(max(wanted, _LEAST_BATCH), _BATCH))]
        if not batch:
            break
        _run(rig, batch, noise)
        for one in batch:
            sampler.note(one.candidate.item_from_grasp, not one.failure)
            if wanted:
                tried.append(one)
                wanted -= not one.failure
    return SetSearch(_as_set(tried, rig, specimen, hand), rig.force_n, sampler.collider_blocked)


def _is_spent(tried: Sequence[_Tried]) -> bool:
    return len(tried) >= _PATIENCE and sum(not one.failure for one in tried[-_PATIENCE:]) < _LEAST_PASSES


def _run(rig: HoldingRig, batch: list[_Tried], rng: np.random.Generator) -> None:
    for run in range(1 + NOISY_RUNS):
        candidates = [perturbed(one.candidate, rng) if run else one.candidate for one in batch]
        for one, hold in zip(batch, rig.holds(candidates), strict=True):
            one.holds.append(hold)
        batch = [one for one in batch if not one.failure]


def _as_set(tried: Sequence[_Tried], rig: HoldingRig, specimen: Specimen, hand: Hand) -> GraspSet:
    def column(values: list[Any], *shape: int, kind: type = float) -> Any:
        return np.array(values, dtype=kind).reshape(len(tried), *shape)

    frames = column([one.candidate.item_from_grasp for one in tried], 4, 4)
    contacts = column([rig.contacts(one.holds[0]) for one in tried], 2, 2, 3)
    poses = specimen.resting.poses
    return GraspSet(
        item_from_grasp=frames,
        opening_m=column([one.candidate.opening_m for one in tried]),
        width_m=column([one.candidate.width_m for one in tried]),
        passed=column([not one.failure for one in tried], kind=bool),
        failure=column([one.failure for one in tried], kind=str),
        slip_m=column([one.holds[0].slip_m for one in tried]),
        turn_deg=column([one.holds[0].turn_deg for one in tried]),
        confidence=_confidences(tried, frames, hand),
        contacts_m=contacts[:, :, 0],
        contact_normals=contacts[:, :, 1],
        admitted=column([_admitted(one.candidate, specimen, hand) for one in tried], len(poses), kind=bool),
        world_from_item=np.array([pose.world_from_item for pose in poses]),
        pose_probability=np.array([pose.probability for pose in poses]),
    )


def _admitted(candidate: Candidate, specimen: Specimen, hand: Hand) -> list[bool]:
    """For each stable pose, whether the whole approach keeps the gripper's margin from the floor."""
    path = hand.path(candidate.opening_m)
    grasp = candidate.item_from_grasp
    return [path.lowest(pose.world_from_item @ grasp) >= hand.margin_m for pose in specimen.resting.poses]


def _confidences(tried: Sequence[_Tried], frames: Floats, hand: Hand) -> Floats:
    """The rule of succession over a grasp's own runs, with the share of passes among its neighbours as the prior."""
    runs = np.array([len(one.holds) for one in tried])
    passes = np.array([sum(not hold.failure for hold in one.holds) for one in tried])
    priors = np.empty(len(tried))
    for index, pose in enumerate(frames):
        around = near(frames, pose, _NEIGHBOURHOOD * APART_M, _NEIGHBOURHOOD * APART_RAD, hand.is_suction)
        around[index] = False
        priors[index] = (passes[around].sum() + 1) / (runs[around].sum() + 2)
    return np.asarray((passes + 2 * priors) / (runs + 2))
