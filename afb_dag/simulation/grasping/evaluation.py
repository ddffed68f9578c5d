"""Trying a candidate: the sweep against both surfaces, then the episode, then the episode under pose noise."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import frame, rotation_about, unit
from afb_dag.geometry.spatial.stable_poses import StablePose
from afb_dag.model.arrays import Mesh
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.grasping.episodes import lift_and_shake, open_joint
from afb_dag.simulation.grasping.fitting import Candidate, grasped_span, near
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.grasping.planning import GraspRequest
from afb_dag.simulation.grasping.proposals import approaches_differ, seal_gaps_m
from afb_dag.simulation.grasping.work_cell import WorkCell
from afb_dag.simulation.rig import MujocoRig
from afb_dag.simulation.specimen import Specimen
from afb_dag.simulation.swept_volumes import compare
from afb_dag.simulation.trials import Trial, attempt, shortfall

GraspState = Literal[
    "passed", "blocked", "collider_blocks", "collider_misses", "no_hold", "slipped", "fragile", "not_tried"
]
NOISE_M = 0.002
NOISE_RAD = np.radians(2)
"""About the pose error of a calibrated arm with a depth camera."""
NOISY_RUNS = 4
"""Each costs as much as the trial itself, and four expose most grasps that hold only by luck."""
_ENOUGH_GRASPS = 3
"""A planner then has a choice, and the search takes about a second."""
_OTHER_PLACE_M = 0.025
_OTHER_CLOSING_RAD = np.radians(45)
"""Pads that are this far apart, or turned by this much, touch other surfaces."""
_ROUNDING_M = 1e-9
"""A proposal at the very limit of the cup's compliance must still seal after a change of frame."""


@dataclass(frozen=True, eq=False)
class GraspAttempt:
    """`confidence` is the chance of passing under pose noise, by the rule of succession: (passes + 1) / (runs + 2)."""

    candidate: Candidate
    state: GraspState
    detail: str = ""
    place: str = ""
    pose: StablePose | None = None
    trial: Trial | None = None
    confidence: float = 0.0


def perturbed(candidate: Candidate, rng: np.random.Generator) -> Candidate:
    """Moved by the whole of the noise in a random direction, and turned by the whole of it about a random axis."""
    noise = frame(rotation_about(rng.normal(size=3), NOISE_RAD), NOISE_M * unit(rng.normal(size=3)))
    return replace(candidate, item_from_grasp=candidate.item_from_grasp @ noise)


class GraspEvaluator:
    """Tries the candidates of one request."""

    def __init__(self, specimen: Specimen, hand: Hand, request: GraspRequest) -> None:
        self.specimen = specimen
        self.hand = hand
        self.request = request
        self._cells: dict[StablePose | None, WorkCell] = {}

    def search(self, candidates: tuple[Candidate, ...]) -> list[GraspAttempt]:
        """An entry for each candidate. They are tried in their order, until enough have passed that really differ.

        Those with an approach of their own come first, and then those that hold another place or close another way.
        """
        attempts = [GraspAttempt(candidate, "not_tried") for candidate in candidates]
        for differ in (approaches_differ, self._holds_differ):
            for index, candidate in enumerate(candidates):
                passed = [one.candidate for one in attempts if one.state == "passed"]
                is_wanted = attempts[index].state == "not_tried" and len(passed) < _ENOUGH_GRASPS
                if is_wanted and all(differ(candidate, other) for other in passed):
                    attempts[index] = self.attempt(candidate)
        return attempts

    def attempt(self, candidate: Candidate) -> GraspAttempt:
        hand = self.hand
        surface = self.specimen.assembly.surface
        path = hand.path(candidate.opening_m)
        passage = compare(surface, self._collider, candidate.item_from_grasp, path, hand.margin_m)
        if passage.verdict != "free":
            return GraspAttempt(candidate, passage.verdict, passage.text("gripper"), passage.place)
        if why := self._no_hold(candidate):
            return GraspAttempt(candidate, "no_hold", why)
        pose = None
        if self.request.joint is None:
            pose = self._pose_clear_of_floor(candidate)
            if pose is None:
                return GraspAttempt(candidate, "blocked", "The floor is in the gripper's way, however the item rests.")
        return self._simulate(candidate, pose)

    def episode(self, candidate: Candidate, pose: StablePose | None) -> Trial:
        if pose not in self._cells:
            self._cells[pose] = WorkCell(self.specimen, self.hand, pose)
        cell = self._cells[pose]
        joint = self.request.joint
        return lift_and_shake(cell, candidate) if joint is None else open_joint(cell, candidate, joint)

    def _holds_differ(self, first: Candidate, second: Candidate) -> bool:
        pose = first.item_from_grasp
        alike = near(pose[None], second.item_from_grasp, _OTHER_PLACE_M, _OTHER_CLOSING_RAD, self.hand.is_suction)
        return approaches_differ(first, second) or not alike[0]

    def _simulate(self, candidate: Candidate, pose: StablePose | None) -> GraspAttempt:
        """A proposal must survive every noisy run. A declared grasp passes as stated, and noise sets its confidence."""
        trial = attempt(partial(self.episode, candidate, pose))
        if not trial.passed:
            return GraspAttempt(candidate, "slipped", shortfall(trial), "", pose, trial)
        rng = np.random.default_rng(0)
        passes = 0
        for runs in range(1, NOISY_RUNS + 1):
            passes += attempt(partial(self.episode, perturbed(candidate, rng), pose)).passed
            if passes < runs and self.request.declared is None:
                detail = "It holds as proposed, but not under 2 mm and 2 degrees of pose noise."
                return GraspAttempt(candidate, "fragile", detail, "", pose, trial, (passes + 1) / (runs + 2))
        return GraspAttempt(candidate, "passed", "", "", pose, trial, (passes + 1) / (NOISY_RUNS + 2))

    def _pose_clear_of_floor(self, candidate: Candidate) -> StablePose | None:
        """The home pose if it will do, and otherwise the likeliest firm one that does."""
        resting = self.specimen.resting
        path = self.hand.path(candidate.opening_m)
        for pose in (resting.home, *resting.poses):
            clear = path.lowest(pose.world_from_item @ candidate.item_from_grasp) >= self.hand.margin_m / 2
            if clear and (pose is resting.home or pose.firm):
                return pose
        return None

    def _no_hold(self, candidate: Candidate) -> str:
        hand = self.hand
        assembly = self.specimen.assembly
        if assembly.fixed and self.request.joint is None:
            return "The body is fixed to the world, so there is nothing to lift or to open."
        if self.request.joint is None and (mass := self.specimen.inertial.mass_kg) * GRAVITY > 2 * hand.force_n:
            return f"At {mass:.3g} kg it weighs more than twice the gripper's force of {hand.force_n:.3g} N."
        if hand.is_suction:
            gap = seal_gaps_m(self._queries, hand, candidate.item_from_grasp[None])[0]
            sealed = gap <= hand.gripper.cup_compliance_mm / 1e3 + _ROUNDING_M
            return "" if sealed else "The surface under the cup's lip is too uneven, or too far from it, to seal."
        held = grasped_span(assembly.surface, hand, candidate.item_from_grasp)
        between = held is not None and held.left < candidate.opening_m / 2 and held.right > -candidate.opening_m / 2
        return "" if between else "There is nothing between the fingers."

    @cached_property
    def _collider(self) -> Mesh:
        return MujocoRig(self.specimen, self.specimen.spec()).collider

    @cached_property
    def _queries(self) -> MeshQueries:
        return MeshQueries(self.specimen.assembly.surface)
