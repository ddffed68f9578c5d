"""The corpus's objects, furniture and grippers in MuJoCo, PhysX and Bullet, against the targets for one behaviour.

    python -m benchmarks.engines CORPUS WORK [NAME...]

It builds WORK/library with `engines: [mujoco, physx, bullet]`, and lists every miss. Then it measures, in each engine,
the resting height, a ball's height in each vessel, the sliding angle and the load that starts each joint.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import afb_dag
from afb_dag.engine.graph import RECORD_GROUPS
from afb_dag.engine.outputs import Outputs
from afb_dag.formats.exported import ExportedItem
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.model.settings.tasks import ContainmentSetup, ScenarioLimits
from afb_dag.physics.articulation.dynamics import reduce_to
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.simulation.engines.in_bullet import Bullet
from afb_dag.simulation.engines.in_physx import Physx
from afb_dag.simulation.engines.variants import with_joints
from afb_dag.simulation.rig import floor_rig
from afb_dag.simulation.rigid.fits import containment
from afb_dag.simulation.rigid.floor import placement
from afb_dag.simulation.rigid.friction import incline
from afb_dag.simulation.specimen import Specimen, assemblies, write_model
from afb_dag.simulation.staging import Staging
from benchmarks.corpus import make_library

ENGINES = ("mujoco", "physx", "bullet")
VESSELS = ("mug", "bowl", "cups", "pot", "bin", "pitcher", "holder")
ONE_BALL = ContainmentSetup(count=1, diameter_mm=20)
EXAMPLE_FRICTION = {"revolute": 0.2, "prismatic": 2.5}
"""In N m and N, for a joint whose source states none."""
HOLD_S = 0.2
TARGETS = {
    "resting height, spread in mm": 1.0,
    "a ball's height in a vessel, spread in mm": 1.0,
    "sliding angle, error in %": 10.0,
    "the load that starts a joint, error in %": 10.0,
}
RESTING, BALL, ANGLE, START = TARGETS
Figure = tuple[str, float, str]


def specimens(physics: ItemPhysics) -> dict[str, Specimen]:
    runtime = Runtime()
    item = ExportedItem.of("item", physics)
    largest = assemblies(physics.scene, physics.mechanism, physics.meshes)[0]
    plain = Specimen(write_model(physics, SimulationSettings()), "default", runtime, largest, physics, ScenarioLimits())
    others = [replace(plain, other_engine=kind(item, runtime.timestep_s)) for kind in (Physx, Bullet)]
    return dict(zip(ENGINES, [plain, *others], strict=True))


def spread(values: dict[str, float]) -> tuple[float, str]:
    return float(np.ptp(list(values.values()))), ", ".join(f"{key} {value:.2f}" for key, value in values.items())


def rigid_figures(name: str, each: dict[str, Specimen]) -> Iterator[Figure]:
    """An item that tips before it slides has no sliding angle."""
    if each["mujoco"].assembly.fixed:
        return
    yield RESTING, *spread({key: placement(floor_rig(one)).measured("penetration_mm") for key, one in each.items()})
    if any(word in name.split("_") for word in VESSELS):
        trials = {key: containment(one, ONE_BALL) for key, one in each.items()}
        if trials["mujoco"].passed:
            yield BALL, *spread({key: trial.measured("lowest_ball_mm") for key, trial in trials.items()})
    for key, one in each.items():
        trial = incline(floor_rig(one, breakaway=True))
        if "sliding is predicted" in trial.note:
            angle = trial.measures[1]
            yield (
                ANGLE,
                100 * abs(angle.measured / angle.predicted - 1),
                f"{key} {angle.measured:.1f} for {angle.predicted:.1f} degrees. {trial.note}",
            )


def joint_figures(name: str, physics: ItemPhysics) -> Iterator[Figure]:
    """Bisect for the least load that moves a joint a tenth as far as a fifth more than its friction would."""
    rubbing = with_joints(
        ExportedItem.of(name, physics), lambda j: replace(j, friction=j.friction or EXAMPLE_FRICTION.get(j.kind, 0.0))
    )
    physics = replace(physics, mechanism=rubbing.mechanism)
    linkage = Linkage(physics.scene, physics.mechanism)
    inertials = dict(zip(rubbing.names, (body.inertial for body in rubbing.bodies(None)), strict=True))
    for key, one in specimens(physics).items() if linkage.drivers else ():
        whole = one.engine.world(Staging())
        for joint in linkage.drivers:
            state = reduce_to(linkage, joint, sum(linkage.ranges[joint]) / 2, inertials)
            whole.isolate(linkage.rest)
            world = whole.locked_but(linkage.moved[joint])
            far = 0.02 * state.friction * HOLD_S / (2 * state.inertia / HOLD_S + state.damping)
            # A light joint would reach its stop first.
            far = min(far, np.ptp(linkage.ranges[joint]) / 4)
            low, high = 0.0, 2 * state.friction
            for _ in range(8):
                world.isolate(state.coordinates)
                world.push(joint, middle := (low + high) / 2)
                world.advance(world.steps(HOLD_S))
                low, high = (low, middle) if world.position(joint) - state.coordinates[joint] > far else (middle, high)
            yield START, 100 * abs(high / state.friction - 1), f"{key}, {joint}: {high:.3g} for {state.friction:.3g}"


def report_passes(outputs: Outputs, names: list[str]) -> None:
    passed = 0
    for name in names:
        results = outputs.results(name)
        row = results["catalog"].record if "catalog" in results else {}
        passed += all(row.get(f"engine_{engine}") == "passed" for engine in ENGINES)
        for asset in ("scenarios", "joint_validation", "physx_trials", "bullet_trials"):
            for finding in results[asset].findings if asset in results else ():
                if finding.severity == "error" or finding.code.startswith("scenario_"):
                    print(f"  {name}: {finding.message}")
    print(f"pass in all three engines: {passed} of {len(names)}, {passed / len(names):.1%} (target: at least 95%)")


def report_figures(outputs: Outputs, names: list[str]) -> None:
    figures = defaultdict(list)
    for name in (name for name in names if outputs.has(name, "mjcf_model")):
        physics = ItemPhysics(**{key: outputs.record(name, asset) for key, asset in RECORD_GROUPS["physics"].items()})
        for what, value, detail in (*rigid_figures(name, specimens(physics)), *joint_figures(name, physics)):
            figures[what].append((value, f"{name}: {detail}"))
    for what, rows in figures.items():
        misses = [row for row in rows if not row[0] <= TARGETS[what]]
        values = [value for value, _ in rows]
        summary = f"median {np.median(values):.2f}, worst {max(values):.2f}"
        print(f"{what}: {len(rows) - len(misses)} of {len(rows)} within {TARGETS[what]:g}; {summary}")
        for value, detail in misses:
            print(f"  {value:.2f} {detail}")


def main() -> None:
    corpus, work = map(Path, sys.argv[1:3])
    library = work / "library"
    names = make_library(corpus, library, ["objects", "articulated"])
    names = sys.argv[3:] or names
    (library / "library.yaml").write_text(f"defaults: {{engines: [{', '.join(ENGINES)}]}}\n")
    afb_dag.build(library, out=work / "out", only=names, jobs=1)
    outputs = Outputs(work / "out")
    report_passes(outputs, names)
    report_figures(outputs, names)


if __name__ == "__main__":
    main()
