"""Which grasps are wanted, and their candidates. Only the visual surface is consulted, never the collider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import frame, rotation_with_z, transform_points
from afb_dag.geometry.meshes import concatenate
from afb_dag.geometry.spatial.stable_poses import Resting
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import InputError
from afb_dag.model.joints import Joint, Mechanism
from afb_dag.model.results import Memo
from afb_dag.model.scene import Scene
from afb_dag.model.settings.grasps import GraspSettings, named_grasps
from afb_dag.model.settings.item import Grasps
from afb_dag.model.settings.tasks import Task, TaskSettings
from afb_dag.physics.articulation.kinematics import ancestry, joint_line
from afb_dag.simulation.grasping.fitting import Candidate, grasp_rotation, grasped_span, opening_for
from afb_dag.simulation.grasping.hands import OPENING_ERROR_M, Hand
from afb_dag.simulation.grasping.proposals import GraspTarget, propose
from afb_dag.simulation.specimen import Assembly
from afb_dag.simulation.task_targets import (
    assembly_of,
    leading_joints,
    task_assembly,
    task_gripper,
)

_MOST_SEARCHED_ASSEMBLIES = 3
"""A search takes a second, so `auto` covers the largest loose bodies, and a task names any other."""
_NARROWEST_GAP_M = 0.001
"""Parts that are closer than this count as one, even to a gripper that cannot span them all."""


@dataclass(frozen=True, eq=False)
class GraspRequest:
    """A `declared` grasp to check, or a search. It is for moving `joint`, or else for lifting the assembly."""

    name: str
    gripper: str
    assembly: Assembly
    joint: Joint | None
    declared: GraspSettings | None = None


class GraspPlanner:
    def __init__(self, scene: Scene, mechanism: Mechanism, assemblies: Sequence[Assembly]) -> None:
        self.scene = scene
        self.assemblies = assemblies
        self._chains = ancestry(scene, mechanism)
        self._queries: dict[str, MeshQueries] = {}

    def plan(self, grasps: Grasps, settings: TaskSettings) -> list[GraspRequest]:
        """The declared grasps; then a search for whatever `auto` or a task asks for and no declared grasp gives."""
        gripper = settings.gripper
        tasks = settings.tasks
        declared = () if isinstance(grasps, str) else grasps
        requests = [self._declared(*named, gripper, tasks) for named in named_grasps(declared)]
        wanted: list[tuple[str, Assembly, Joint | None]] = []
        if grasps == "auto":
            wanted += [(gripper, one, None) for one in self.assemblies if not one.fixed][:_MOST_SEARCHED_ASSEMBLIES]
            wanted += [(gripper, one, joint) for one in self.assemblies for joint in leading_joints(one)]
        for name, task in tasks.items():
            own = task_gripper(name, task, declared, gripper)
            assembly = task_assembly(name, task, self.assemblies)
            if task.grasp is None and "open" in task.scenarios:
                wanted += [(own, assembly, joint) for joint in leading_joints(assembly, task.joint)]
            if task.grasp is None and {"grasp", "pick_and_place"} & set(task.scenarios) and not assembly.fixed:
                wanted.append((own, assembly, None))
        for own, assembly, joint in wanted:
            if not any(
                (request.gripper, request.assembly, request.joint) == (own, assembly, joint) for request in requests
            ):
                body = assembly.name if len(self.assemblies) > 1 else ""
                words = ["auto", joint.name if joint else body, "" if own == gripper else own]
                requests.append(GraspRequest("_".join(filter(None, words)), own, assembly, joint))
        return requests

    def candidates(self, request: GraspRequest, hand: Hand, centre_m: Floats, memo: Memo) -> tuple[Candidate, ...]:
        if request.declared is not None:
            return (self._fitted(request, request.declared, hand),)
        surface = request.assembly.surface
        if request.joint is None:
            # Rounded, so that the centroid before the mass is known and the centre after it share one search.
            centre = centre_m.round(4) + 0.0
            pose = Resting(surface.vertices, centre).home.world_from_item
            return memo(propose, GraspTarget(surface, surface, pose, centre), hand)
        moved = [mesh for body, mesh in request.assembly.surfaces.items() if request.joint in self._chains[body]]
        if not moved:
            return ()
        anchor, axis = joint_line(self.scene, request.joint)
        spin = np.cross(np.eye(3), axis) if request.joint.kind == "revolute" else np.zeros((3, 3))
        leverage = np.column_stack([spin, -spin @ anchor if request.joint.kind == "revolute" else axis])
        return memo(propose, GraspTarget(surface, concatenate(moved), leverage=leverage), hand)

    def nearest_body(self, point: Floats, assemblies: Sequence[Assembly], moved_by: Joint | None = None) -> str:
        surfaces = {body: mesh for assembly in assemblies for body, mesh in assembly.surfaces.items()}
        if moved_by is not None:
            surfaces = {body: mesh for body, mesh in surfaces.items() if moved_by in self._chains[body]}
        if len(surfaces) == 1:
            return next(iter(surfaces))
        self._queries |= {body: MeshQueries(mesh) for body, mesh in surfaces.items() if body not in self._queries}
        return min(surfaces, key=lambda body: self._queries[body].distance(point)[0])

    def _declared(self, name: str, grasp: GraspSettings, gripper: str, tasks: Mapping[str, Task]) -> GraspRequest:
        """A grasp on a moving body is for moving it if the base is fixed, or if a task asks to open it."""
        point = transform_points(self.scene.item_from_authored, grasp.position_m)
        body = grasp.body or self.nearest_body(point, self.assemblies)
        assembly = assembly_of(body, self.assemblies, f"The grasp '{name}'")
        moving = [joint for joint in self._chains[body] if joint.kind != "fixed"]
        asked = [task.joint for task in tasks.values() if "open" in task.scenarios and task.grasp in (None, name)]
        joint = next((joint for joint in moving if joint.name in asked), None)
        if joint is None and moving and (assembly.fixed or None in asked):
            joint = moving[-1]
        return GraspRequest(name, grasp.gripper or gripper, assembly, joint, grasp)

    def _fitted(self, request: GraspRequest, grasp: GraspSettings, hand: Hand) -> Candidate:
        if grasp.closing is None and not hand.is_suction:
            message = f"The grasp '{request.name}' does not say along which line the fingers close."
            raise InputError("grasp_mismatch", message, "Add `closing`, such as [0, 1, 0].")
        linear = self.scene.item_from_authored[:3, :3]
        approach = linear @ grasp.approach
        rotation = (
            rotation_with_z(approach) if grasp.closing is None else grasp_rotation(approach, linear @ grasp.closing)
        )
        pose = frame(rotation, transform_points(self.scene.item_from_authored, grasp.position_m))
        if hand.is_suction:
            return Candidate(pose, 0.0, 0.0)
        if grasp.opening_mm is not None and grasp.opening_mm / 1e3 > hand.widest_m + OPENING_ERROR_M:
            message = f"The grasp '{request.name}' opens wider than its gripper's {hand.widest_m * 1e3:.0f} mm."
            raise InputError("grasp_mismatch", message, "Lower `opening_mm`, or leave it out.")
        held = grasped_span(request.assembly.surface, hand, pose)
        if held is not None and max(-held.left, held.right) > hand.widest_m / 2:
            # It cannot span all that. Close on the nearest part, so that the sweep shows which gap is too narrow.
            held = grasped_span(request.assembly.surface, hand, pose, least_gap_m=_NARROWEST_GAP_M)
        fitted = hand.widest_m if held is None else opening_for(hand, held)
        opening = fitted if grasp.opening_mm is None else grasp.opening_mm / 1e3
        return Candidate(pose, 0.0 if held is None else min(held.width_m, opening), opening)
