"""Load each package with an engine's stock loader at its default settings, and step it.

judges.py runs this in that engine's environment, as `judges_engines.py ENGINE PACKAGE... REPORT.json`.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

STEPS = 100
Fault = tuple[str, str]


def compiled(package: Path):
    import mujoco

    return mujoco.MjModel.from_xml_path(str(package / f"mjcf/{package.name}.xml"))


def mujoco3(package: Path, manifest: dict) -> Iterator[Fault]:
    import mujoco

    model = compiled(package)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, nstep=STEPS)
    if any(warning.number for warning in data.warning):
        yield "steps", "MuJoCo warned"
    included = package / f"mjcf/include/{package.name}.xml"
    # One that names no body to attach needs MuJoCo 3.3.1.
    if included.exists() and " body=" in included.read_text():
        attached = mujoco.MjModel.from_xml_path(str(included))
        if any(getattr(attached, size) != getattr(model, size) for size in ("nq", "nu", "neq", "ntendon", "nsensor")):
            yield "include", "the file for scenes gives another model"


def mjx(package: Path, manifest: dict) -> Iterator[Fault]:
    from mujoco import mjx

    model = compiled(package)
    if mjx.put_model(model).nq != model.nq:
        yield "coordinates", "MJX has other coordinates than MuJoCo"


def drake(package: Path, manifest: dict) -> Iterator[Fault]:
    from pydrake.multibody.parsing import Parser
    from pydrake.multibody.plant import AddMultibodyPlantSceneGraph
    from pydrake.systems.analysis import Simulator
    from pydrake.systems.framework import DiagramBuilder

    builder = DiagramBuilder()
    plant, graph = AddMultibodyPlantSceneGraph(builder, 0.002)
    Parser(plant).AddModels(str(package / f"urdf/{package.name}.urdf"))
    plant.Finalize()
    shapes = graph.model_inspector()
    for name, body in manifest["bodies"].items():
        link = plant.GetBodyByName(name)
        if not np.isclose(link.default_mass(), body["mass"]["mass_kg"]):
            yield "mass", f"{name} weighs {link.default_mass()} kg"
        solid = plant.GetCollisionGeometriesForBody(link)
        if len(solid) != sum(body.get("collider", {}).get("shapes", {}).values()):
            yield "shapes", f"{name} has {len(solid)} shapes"
        stated = {(contact["static_friction"], contact["dynamic_friction"]) for contact in body.get("contacts", ())}
        for shape in solid:
            friction = shapes.GetProximityProperties(shape).GetProperty("material", "coulomb_friction")
            if not any(np.allclose((friction.static_friction(), friction.dynamic_friction()), pair) for pair in stated):
                yield "friction", f"{name} has a friction of {friction.dynamic_friction()}"
    simulator = Simulator(builder.Build())
    simulator.AdvanceTo(STEPS * plant.time_step())
    if not np.isfinite(plant.GetPositions(plant.GetMyContextFromRoot(simulator.get_context()))).all():
        yield "steps", "the state is not finite"


def faults(engine: str, package: Path) -> list[Fault]:
    manifest = json.loads((package / "evidence/physics-articulation.json").read_text())
    try:
        return list({"mujoco3": mujoco3, "mjx": mjx, "drake": drake}[engine](package, manifest))
    except (ValueError, RuntimeError) as error:
        return [("loads", str(error))]


if __name__ == "__main__":
    *packages, report = map(Path, sys.argv[2:])
    found = [(package.name, *fault) for package in packages for fault in faults(sys.argv[1], package)]
    report.write_text(json.dumps(found))
