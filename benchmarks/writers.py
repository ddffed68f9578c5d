"""CPU time of the stages that write and check a package, on an item that has been built.

    python benchmarks/writers.py LIB OUT [ITEM...] [--subdivide N]

`cold` is a first build and `edit` one after a change of mass, where the memoised visuals are reused. Each subdivision
multiplies the visual triangles by four.
"""

import argparse
import resource
import time
from dataclasses import replace
from importlib import import_module

import numpy as np

from afb_dag.engine.arguments import stage_arguments
from afb_dag.engine.outputs import Outputs
from afb_dag.engine.plan import Plan
from afb_dag.model.arrays import Mesh
from afb_dag.model.results import Result
from afb_dag.model.scene import Part, Scene

STAGES = ("geo_layer", "phy_layer", "art_layer", "sem_layer", "mjcf_model", "package")
_QUARTERS = [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]]


def quartered(corners):
    """Per-corner values, (m, 3, k), of the four triangles that each triangle splits into."""
    if corners is None:
        return None
    points = np.concatenate([corners, (corners + np.roll(corners, -1, axis=1)) / 2], axis=1)
    return points[:, _QUARTERS].reshape(-1, *corners.shape[1:])


def subdivided(part: Part) -> Part:
    vertices, faces = np.unique(
        quartered(part.mesh.vertices[part.mesh.faces]).reshape(-1, 3), axis=0, return_inverse=True
    )
    surfaces = None if part.face_surfaces is None else np.repeat(part.face_surfaces, 4)
    attributes = {name: quartered(getattr(part, name)) for name in ("uvs", "normals", "colours")}
    return replace(part, mesh=Mesh(vertices, faces.reshape(-1, 3)), face_surfaces=surfaces, **attributes)


def time_stages(results: dict, settings: dict, remembered: dict) -> dict[str, float]:
    def memo(function, *arguments):
        key = function.__name__, arguments[0] if isinstance(arguments[0], str) else ""
        if key not in remembered:
            remembered[key] = function(*arguments)
        return remembered[key]

    seconds = {}
    for stage in STAGES:
        function = getattr(import_module(f"afb_dag.stages.{stage}"), stage)
        arguments = stage_arguments(function, results, {"memo": memo, "results": dict(results)}, settings)
        start = time.process_time()
        result = function(**arguments)
        seconds[stage] = time.process_time() - start
        if stage == "package":
            assert not result.findings, result.findings
        else:
            results[stage] = result
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library")
    parser.add_argument("out")
    parser.add_argument("items", nargs="*")
    parser.add_argument("--subdivide", type=int, default=0, metavar="N")
    arguments = parser.parse_args()
    plan = Plan(arguments.library, arguments.out)
    outputs = Outputs(arguments.out)
    print("item", "triangles", "hulls", "run", *STAGES, "total_s", "peak_mb", sep="\t")
    for item in arguments.items or [name for name in outputs.names() if outputs.state(name).area]:
        results = {
            asset: found for asset, found in outputs.results(item).items() if asset not in ("package", "catalog")
        }
        scene: Scene = results["source_geometry"].record
        for _ in range(arguments.subdivide):
            scene = replace(
                scene, bodies=tuple(replace(b, parts=tuple(map(subdivided, b.parts))) for b in scene.bodies)
            )
        results["source_geometry"] = Result(scene)
        triangles = sum(len(part.mesh.faces) for body in scene.bodies for part in body.parts)
        hulls = sum(len(collider.shapes) for collider in results["collider"].record.values())
        remembered: dict = {}
        for run in ("cold", "edit"):
            seconds = time_stages(results, plan.item(item).settings, remembered)
            if run == "edit":
                seconds["geo_layer"] = 0.0
            figures = [f"{value:.3f}" for value in (*seconds.values(), sum(seconds.values()))]
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(item, triangles, hulls, run, *figures, peak_mb, sep="\t", flush=True)


if __name__ == "__main__":
    main()
