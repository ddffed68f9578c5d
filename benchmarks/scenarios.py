"""CPU time of the default scenarios and of automatic grasps on the corpus objects, and how the grasps bear noise.

python -m benchmarks.scenarios CORPUS WORK [NAME...]

Objects with a measured mass get `grasps: auto`. Each grasp that passed is tried again under noise that it has not seen.
"""

import csv
import json
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

import afb_dag
from afb_dag.engine.outputs import Outputs
from afb_dag.model.files import Files
from afb_dag.model.grasps import Grasp
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.results import uncached
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits, TaskSettings
from afb_dag.simulation.grasping.calibration import find_hand
from afb_dag.simulation.grasping.episodes import lift_and_shake
from afb_dag.simulation.grasping.evaluation import perturbed
from afb_dag.simulation.grasping.fitting import Candidate
from afb_dag.simulation.grasping.work_cell import WorkCell
from afb_dag.simulation.specimen import Specimen, assemblies, write_model
from afb_dag.simulation.trials import attempt
from afb_dag.stages.grasps import grasps
from afb_dag.stages.scenarios import scenarios

UPSTREAM = ("source_geometry", "repaired_mesh", "mechanism", "collider", "mass_record", "material_record")
DEFAULTS = {"task_settings": TaskSettings(), "simulation": SimulationSettings(), "scenario_limits": ScenarioLimits()}
NOISY_RUNS = 5


def write_library(corpus: Path, library: Path, names: list[str], grasps: str = "auto") -> dict[str, bool]:
    """Returns whether each item has a measured mass. JSON is YAML too."""
    with (corpus / "index.csv").open(newline="") as index:
        rows = [
            row
            for row in csv.DictReader(index)
            if row["group"] == "objects" and row["name"] in (names or [row["name"]])
        ]
    for row in rows:
        keys = {"source": str(corpus / row["path"]), "unit": row["unit"], "up_axis": row["up_axis"]}
        if row["measured_mass_kg"]:
            keys |= {"mass": {"kg": float(row["measured_mass_kg"])}, "grasps": grasps}
        (library / row["name"]).mkdir(parents=True, exist_ok=True)
        (library / row["name"] / "item.yaml").write_text(json.dumps(keys))
    (library / "library.yaml").write_text(json.dumps({"allow_folders": [str(corpus)]}))
    return {row["name"]: bool(row["measured_mass_kg"]) for row in rows}


def passes_again(physics: ItemPhysics, grasp: Grasp, rng: np.random.Generator) -> list[bool]:
    model = write_model(physics, SimulationSettings())
    specimen = Specimen(
        model,
        "default",
        Runtime(),
        assemblies(physics.scene, physics.mechanism, physics.meshes)[0],
        physics,
        ScenarioLimits(),
    )
    cell = WorkCell(specimen, find_hand("default", {}, {}, uncached), specimen.resting.nearest(grasp.down))
    candidate = Candidate(grasp.body_from_grasp, grasp.width_m, grasp.opening_m)
    return [attempt(lambda: lift_and_shake(cell, perturbed(candidate, rng))).passed for _ in range(NOISY_RUNS)]


def main(corpus: Path, work: Path, names: list[str]) -> None:
    weighed = write_library(corpus, work / "library", names)
    afb_dag.build(work / "library", work / "out", only=list(weighed), jobs=1, assets=UPSTREAM)
    outputs = Outputs(work / "out")
    rng = np.random.default_rng(1)
    default_s = []
    grasp_s = []
    held = []
    again = []
    for name, has_mass in weighed.items():
        physics = ItemPhysics(*(outputs.record(name, asset) for asset in UPSTREAM))
        model = write_model(physics, SimulationSettings())
        start = time.process_time()
        result = scenarios(
            physics, (), model, Files(work), {}, uncached, observations=(), declared_grasps=(), **DEFAULTS
        )
        default_s.append(time.process_time() - start)
        line = f"{name:24} default {default_s[-1]:.2f} s, {result.figures['scenarios_failed']} failed"
        if has_mass:
            start = time.process_time()
            found = grasps(physics, {}, uncached, profile="simulation_closed_surface", grasps="auto", **DEFAULTS)
            grasp_s.append(time.process_time() - start)
            passed = [grasp for grasp in found.record if grasp.passed]
            held.append(bool(passed))
            own = [passes_again(physics, grasp, rng) for grasp in passed]
            again += own
            line += (
                f"; grasps {grasp_s[-1]:.2f} s, {len(own)} of {len(found.evidence.grasps)}, again {[*map(sum, own)]}"
            )
        print(line, *(finding.message for finding in result.findings), flush=True)
    print(f"default scenarios: median {median(default_s):.2f} s, most {max(default_s):.2f} s, of {len(default_s)}")
    if again:
        print(f"automatic grasps: median {median(grasp_s):.2f} s, most {max(grasp_s):.2f} s")
        print(f"objects with a grasp: {sum(held)} of {len(held)}")
        print(f"noisy runs that passed: {np.sum(again)} of {np.size(again)}")
        print(f"grasps that passed all of theirs: {np.all(again, axis=1).sum()} of {len(again)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
