"""Grasp sets on the weighed corpus objects: their CPU time, and how they bear unseen noise, a real lift and PhysX.

    python -m benchmarks.grasp_sets CORPUS WORK [NAME...] [--count 1000] [--load-g 2] [--sample 40]

The lift and PhysX are judged by the whole limits on slip and turn, in episodes that the search does not use.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import afb_dag
from afb_dag.engine.outputs import Outputs
from afb_dag.formats.exported import ExportedItem
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import frame
from afb_dag.model.grasps import GraspSet
from afb_dag.model.joints import Joint, Mechanism, Mimic
from afb_dag.model.mass import Inertial, MassRecord
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.results import uncached
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.settings.grasps import GraspSetSettings
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.engines.in_physx import Physx
from afb_dag.simulation.grasping.calibration import find_hand
from afb_dag.simulation.grasping.episodes import lift_and_shake
from afb_dag.simulation.grasping.evaluation import perturbed
from afb_dag.simulation.grasping.fitting import Candidate
from afb_dag.simulation.grasping.hands import Hand
from afb_dag.simulation.grasping.mounting import closing_time_s, lifting_force_n
from afb_dag.simulation.grasping.sets.holding import LOAD_DIRECTIONS, HoldingRig
from afb_dag.simulation.grasping.sets.sampling import direction_cells
from afb_dag.simulation.grasping.sets.search import search_set
from afb_dag.simulation.grasping.work_cell import WorkCell
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.specimen import Specimen, assemblies, write_model
from afb_dag.simulation.staging import Added, Staging
from afb_dag.simulation.trials import attempt, turn_deg
from benchmarks.scenarios import UPSTREAM, write_library

PHYSX_CLOSING_S = 0.3
PHYSX_LOAD_G = 2.0
PHYSX_LOAD_S = 0.25
"""For each of the six loads. That is long enough for a loose item to swing right over."""


def gripper_item(hand: Hand, specimen: Specimen, opening_m: float) -> ExportedItem:
    """The default gripper in the grasp's frame, fixed to the world, with pads of the item's own friction."""
    finger, other, palm, _ = hand.posture(opening_m).blocks.shapes(np.eye(4))
    shapes = {"palm": palm, "first": finger, "second": other}
    force = lifting_force_n(hand, specimen)
    joints = [Joint("mount", "fixed", None, "palm", frame(), frame(), np.array([0.0, 0.0, 1.0]))]
    for name in ("first", "second"):
        inward = np.array([0.0, -np.sign(shapes[name].body_from_shape[1, 3]), 0.0])
        joint = Joint(name, "prismatic", "palm", name, frame(), frame(), inward, (-0.01, opening_m / 2 + 0.01))
        mimic = Mimic("first", 1.0) if name == "second" else None
        joints.append(replace(joint, damping=force * closing_time_s(hand, 2.0), mimic=mimic))
    own = next(iter(specimen.physics.masses.bodies.values()))
    mass = replace(own, inertial=Inertial(force / 12, np.zeros(3), 1e-3 * force * np.eye(3)))
    return ExportedItem(
        "gripper",
        Scene(tuple(Body(name, (Part(name, convex_mesh(shape)),)) for name, shape in shapes.items())),
        Mechanism(tuple(joints)),
        {name: ((shape, specimen.contacts[0]),) for name, shape in shapes.items()},
        MassRecord(dict.fromkeys(shapes, mass)),
    )


def holds_in_physx(specimen: Specimen, hand: Hand, candidate: Candidate) -> bool:
    """PhysX has its default settings, under which a contact does not resist twisting."""
    gripper = Added("gripper", gripper_item(hand, specimen, candidate.opening_m))
    engine = Physx(ExportedItem.of("item", specimen.physics), specimen.runtime.timestep_s)
    rig = Rig(specimen, engine.world(Staging(locked=True, added=[gripper])))
    world = rig.world
    rig.reset(np.linalg.inv(candidate.item_from_grasp))
    world.set_gravity(np.zeros(3))
    for finger in ("first", "second"):
        world.push(gripper.named(finger), lifting_force_n(hand, specimen))
    world.advance(world.steps(PHYSX_CLOSING_S))
    closed = np.linalg.inv(rig.pose())
    for direction in LOAD_DIRECTIONS:
        world.apply(rig.root, PHYSX_LOAD_G * GRAVITY * specimen.inertial.mass_kg * direction, np.zeros(3))
        for _ in range(5):
            world.advance(world.steps(PHYSX_LOAD_S / 5))
            move = rig.pose() @ closed
            if 1e3 * np.linalg.norm(move[:3, 3]) > specimen.limits.slip_mm or turn_deg(move) > specimen.limits.turn_deg:
                return False
    return True


def candidate_at(grasps: GraspSet, row: int) -> Candidate:
    return Candidate(grasps.item_from_grasp[row], grasps.width_m[row], grasps.opening_m[row])


def lifts(specimen: Specimen, hand: Hand, grasps: GraspSet, sample: int, rng: np.random.Generator) -> list[bool]:
    """From the floor and under noise, in the likeliest stable pose that admits each grasp."""
    cells: dict[int, WorkCell] = {}
    outcomes = []
    for row in rng.permutation(np.flatnonzero(grasps.passed & grasps.admitted.any(axis=1)))[:sample]:
        pose = int(grasps.admitted[row].argmax())
        if pose not in cells:
            cells[pose] = WorkCell(specimen, hand, specimen.resting.poses[pose])
        outcomes.append(attempt(partial(lift_and_shake, cells[pose], perturbed(candidate_at(grasps, row), rng))).passed)
    return outcomes


def measure(
    name: str, physics: ItemPhysics, wanted: GraspSetSettings, sample: int
) -> tuple[float, dict[str, list[bool]]]:
    """The time is infinite for a set that falls short."""
    largest = assemblies(physics.scene, physics.mechanism, physics.meshes)[0]
    model = write_model(physics, SimulationSettings())
    specimen = Specimen(model, "default", Runtime(), largest, physics, ScenarioLimits())
    hand = find_hand("default", {}, {}, uncached)
    start = time.process_time()
    grasps = search_set(specimen, hand, wanted).grasps
    seconds = time.process_time() - start
    rng = np.random.default_rng(1)
    passed = [candidate_at(grasps, row) for row in rng.permutation(np.flatnonzero(grasps.passed))]
    noisy = HoldingRig(specimen, hand, wanted.load_g).holds([perturbed(one, rng) for one in passed[: 5 * sample]])
    shares = {
        "noise": [not hold.failure for hold in noisy],
        "lift": lifts(specimen, hand, grasps, sample // 2, rng),
        "PhysX": [holds_in_physx(specimen, hand, one) for one in passed[:sample]],
    }
    cells = direction_cells(grasps.item_from_grasp)
    print(
        f"{name:20} {seconds:5.1f} CPU-s, {len(passed)} of {len(grasps.passed)} passed, "
        f"in {len(set(cells[grasps.passed]))} of {len(set(cells))} cells of directions;",
        ", ".join(f"{key} {sum(values)}/{len(values)}" for key, values in shares.items()),
        flush=True,
    )
    return seconds if len(passed) == wanted.count else np.inf, shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--load-g", type=float, default=GraspSetSettings().load_g, help="that of the search")
    parser.add_argument("--sample", type=int, default=40, help="grasps of each object that are tried in PhysX")
    arguments = parser.parse_args()
    weighed = write_library(arguments.corpus.resolve(), arguments.work / "library", arguments.names, grasps="none")
    names = [name for name, has_mass in weighed.items() if has_mass]
    afb_dag.build(arguments.work / "library", arguments.work / "out", only=names, jobs=1, assets=UPSTREAM)
    outputs = Outputs(arguments.work / "out")
    wanted = GraspSetSettings(count=arguments.count, load_g=arguments.load_g)
    results = [
        measure(name, ItemPhysics(*map(partial(outputs.record, name), UPSTREAM)), wanted, arguments.sample)
        for name in names
    ]
    times = [seconds for seconds, _ in results]
    print(f"full sets: {np.isfinite(times).sum()} of {len(times)}; median {median(times):.1f} CPU-s (target 60)")
    for key, target in (("noise", " (target 90%)"), ("PhysX", " (target 80%)"), ("lift", "")):
        values = [value for _, shares in results for value in shares[key]]
        print(f"{key}: {np.mean(values):.1%} of {len(values)} hold{target}")


if __name__ == "__main__":
    main()
