"""What the default colliders keep of supports, gaps, walls and round sides, and what that costs.

    python -m benchmarks.collider_features CORPUS WORK [--also FOLDER] [--peers CACHE]

It covers the groups objects, contact and articulated, and the items in FOLDER. The cost is against
`keep_features: false`. With the CACHE of `benchmarks.colliders`, a pile of the objects is stepped too.
"""

import argparse
import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean

import afb_dag
from afb_dag.engine.outputs import Outputs
from afb_dag.geometry.convex import transform_convex
from afb_dag.geometry.meshes import scene_surface
from afb_dag.model.colliders import Collider
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.results import uncached
from afb_dag.model.settings.collider import ColliderSettings
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits
from afb_dag.physics.collision.features.fidelity import measure_features
from afb_dag.physics.collision.features.findings import feature_findings
from afb_dag.simulation.rig import floor_rig
from afb_dag.simulation.rigid.probe import probe, probe_spots
from afb_dag.simulation.rigid.roll import assembly_roller, roll
from afb_dag.simulation.specimen import Specimen, assemblies, write_model
from afb_dag.simulation.trials import Trial
from afb_dag.stages.collider import collider
from benchmarks.collider_peers import corpus_objects, stored_run
from benchmarks.collider_pile import print_pile
from benchmarks.corpus import make_library

UPSTREAM = ("source_geometry", "repaired_mesh", "mechanism", "mass_record", "material_record")
WARM_UP = ("shelves", "art_utah_teapot", "ycb_tomato_soup_can")
"""Between them, these load all the compiled code."""


def timed_colliders(records: tuple, **settings: bool) -> tuple[dict[str, Collider], int, float]:
    start = time.process_time()
    made = collider(
        *records[:3],
        {},
        uncached,
        profile="simulation_closed_surface",
        collider_settings=ColliderSettings(**settings),
        body_colliders={},
        declared_grasps=(),
    )
    return made.record, int(made.figures["hulls"]), time.process_time() - start


def lost_features(physics: ItemPhysics) -> list[str]:
    lost = []
    for body, made in physics.colliders.items():
        mesh = physics.meshes[body]
        fidelity = measure_features(mesh.source, mesh.solid and mesh.solid.mesh, made.shapes, made.features.up)
        lost += [f"{one.code} ({body}, {one.actual})" for one in feature_findings(body, fidelity, "warning", "")]
    return lost


def trials(physics: ItemPhysics) -> Mapping[str, Trial]:
    largest = assemblies(physics.scene, physics.mechanism, physics.meshes)[0]
    specimen = Specimen(
        write_model(physics, SimulationSettings()), "default", Runtime(), largest, physics, ScenarioLimits()
    )
    found = {}
    if spots := probe_spots(largest, physics.colliders):
        found["hover_mm"] = probe(specimen, spots)
    if roller := assembly_roller(largest):
        found["travel_share"] = roll(floor_rig(specimen), roller)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--also", type=Path)
    parser.add_argument("--peers", type=Path)
    args = parser.parse_args()
    library = args.work / "library"
    names = make_library(args.corpus, library, ["objects", "contact", "articulated"])
    for folder in sorted(args.also.iterdir()) if args.also else ():
        shutil.copytree(folder, library / folder.name, copy_function=shutil.copyfile).chmod(0o755)
        names.append(folder.name)
    afb_dag.build(library, args.work / "out", jobs=1, assets=UPSTREAM)
    outputs = Outputs(args.work / "out")
    records = {name: tuple(outputs.record(name, asset) for asset in UPSTREAM) for name in names}
    for name in WARM_UP:
        timed_colliders(records[name])

    items = {}
    ratios = []
    sound = 0
    for name, own in records.items():
        _, fewest, plain_s = timed_colliders(own, keep_features=False)
        made, hulls, cpu_s = timed_colliders(own)
        items[name] = ItemPhysics(*own[:3], made, *own[3:])
        ran = trials(items[name])
        faults = lost_features(items[name]) + [f"{key} fails" for key, trial in ran.items() if not trial.passed]
        figures = [f"{key} {trial.measured(key):.2f}{' (not judged)' * bool(trial.note)}" for key, trial in ran.items()]
        print(
            f"{name:22} hulls {fewest:3} to {hulls:3}, {plain_s:.2f} to {cpu_s:.2f} s",
            *figures,
            *faults,
            sep="; ",
            flush=True,
        )
        ratios.append((hulls / fewest, cpu_s / plain_s))
        sound += not faults
    hull_ratio, time_ratio = map(geometric_mean, zip(*ratios, strict=True))
    print(f"Items that keep every feature: {sound} of {len(names)} (target 95%).")
    print(f"Hulls: {hull_ratio:.2f}x (target 2.2x). Time: {time_ratio:.2f}x (target 3x).")
    if args.peers:
        print_default_pile(args.corpus, args.peers, items)


def print_default_pile(corpus: Path, cache: Path, items: Mapping[str, ItemPhysics]) -> None:
    theirs = []
    ours = []
    for one in corpus_objects(corpus):
        if (run := stored_run("coacd", one.name, cache)) and run.hulls:
            item = items[one.name]
            poses = {body.name: body.item_from_body for body in item.scene.bodies}
            shapes = [
                transform_convex(poses[name], shape) for name, made in item.colliders.items() for shape in made.shapes
            ]
            theirs.append((one.vertices, run.hulls))
            ours.append((scene_surface(item.scene).vertices, shapes))
    print_pile(theirs, ours)


if __name__ == "__main__":
    main()
