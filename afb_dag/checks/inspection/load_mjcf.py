"""An MJCF file, with the masses that MuJoCo compiles from it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np

from afb_dag.checks.inspection.loaded import LoadedModel, in_metres
from afb_dag.formats.mjcf.read.geoms import collides, local_frame
from afb_dag.formats.mjcf.read.inertials import engine_inertial, infers_inertial, weighed_geoms
from afb_dag.formats.mjcf.read.reader import body_names, read_mjcf
from afb_dag.formats.mjcf.read.spec import one_line, quiet_mujoco
from afb_dag.formats.multibody.names import listing, renaming
from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.physics.mass.checks import admissibility

DEFAULT_DENSITY_KG_M3 = 1000.0
"""What MuJoCo gives a geom that states neither a mass nor a density."""


def load_mjcf(path: Path) -> LoadedModel:
    scene = in_metres(read_mjcf(path, Files.around(path), whole=False), path.suffix)
    engine = f"MuJoCo {mujoco.__version__}"
    try:
        with quiet_mujoco():
            spec = mujoco.MjSpec.from_file(str(path))
            # Fusing would take away the bodies that the findings name.
            spec.compiler.fusestatic = False
            model = spec.compile()
            names = body_names(model)
            inferred = list(_inferred_masses(spec, model, names))
    except ValueError as error:
        refusal = Finding(
            "engine_refuses", "error", f"{engine} refuses the file: {one_line(error)}.", "Correct that first."
        )
        return LoadedModel(scene, f"{engine} does not compile it", (refusal,))
    identifiers = renaming(names[1:])
    compiled = {
        identifiers[name]: engine_inertial(model, index)
        for index, name in enumerate(names)
        if index and model.body_mass[index]
    }
    # `balanceinertia` and `boundinertia` hide an impossible tensor from MuJoCo, but not from any other reader.
    hidden = [
        finding
        for body in scene.bodies
        if body.inertial and body.inertial.inertia_kg_m2.any()
        for finding in admissibility(body.inertial, body.name)
    ]
    bodies = tuple(replace(body, inertial=compiled.get(body.name)) for body in scene.bodies)
    return LoadedModel(replace(scene, bodies=bodies), f"{engine} compiles it", mass=(*hidden, *inferred))


def _inferred_masses(spec: mujoco.MjSpec, model: mujoco.MjModel, names: list[str]) -> Iterator[Finding]:
    """MuJoCo weighs every geom of a body without <inertial>, at the density of water unless told otherwise."""
    guessed = []
    doubled = {}
    stated = set()
    for body in filter(infers_inertial, spec.bodies[1:]):
        geoms = weighed_geoms(body)
        by_default = [geom for geom in geoms if not geom.mass > 0 and geom.density == DEFAULT_DENSITY_KG_M3]
        solid = [geom.id for geom in geoms if collides(model, geom.id)]
        visual = [geom for geom in by_default if geom.id not in solid and _is_covered(model, geom.id, solid)]
        stated |= {body.id} if len(by_default) < len(geoms) else set()
        if visual:
            doubled[body.id] = visual
        elif by_default and _has_effect(model, body.id):
            guessed.append(body.id)
    if guessed:
        message = (
            f"No mass is stated for {listing(names[body] for body in guessed)}. MuJoCo fills their geoms with water, "
            f"which makes {model.body_mass[guessed].sum():.4g} kg."
        )
        yield Finding("mass_left_to_engine", "warning", message, "Give each body an <inertial>.")
    if doubled:
        for geom in (geom for geoms in doubled.values() for geom in geoms):
            geom.density = 0
        without = spec.compile()
        for body in doubled:
            masses = float(model.body_mass[body]), float(without.body_mass[body])
            yield _counted_twice(names[body], *masses, body in stated, _has_effect(model, body))


def _is_covered(model: mujoco.MjModel, geom: int, colliders: list[int]) -> bool:
    """Whether the colliders stand for the same matter: their bounding box holds half of the geom's."""

    def bounds(geoms: list[int]) -> Floats:
        ends = []
        for index in geoms:
            placed = local_frame(model, "geom", index)
            centre = transform_points(placed, model.geom_aabb[index, :3])
            half = model.geom_aabb[index, 3:]
            ends += [centre + sign * np.abs(placed[:3, :3]) @ half for sign in (-1, 1)]
        return np.array([np.min(ends, axis=0), np.max(ends, axis=0)])

    if not colliders:
        return False
    own = bounds([geom])
    return bool(2 * np.ptp(own.clip(*bounds(colliders)), axis=0).prod() >= np.ptp(own, axis=0).prod())


def _has_effect(model: mujoco.MjModel, body: int) -> bool:
    """A fixed base's mass changes nothing, but a model without joints is a prop that a scene will set free."""
    return bool(model.body_weldid[body] or not model.njnt)


def _counted_twice(name: str, mass: float, colliders_mass: float, is_stated: bool, has_effect: bool) -> Finding:
    """It fails where no geom states a mass or density, or where the visual geoms more than double what is stated."""
    extra = mass - colliders_mass
    message = (
        f"The mass of {name} is left to MuJoCo, which weighs its visual geoms on top of its colliders: "
        f"{extra:.4g} kg of its {mass:.4g} kg is counted twice."
    )
    return Finding(
        "visual_mass_counted",
        "error" if has_effect and (extra > colliders_mass or not is_stated) else "warning",
        message if has_effect else f"{message} It is fixed to the world, so this matters only once it is set free.",
        'Give the body an <inertial>, or its visual geoms mass="0".',
        f"{colliders_mass:.4g} kg",
        f"{mass:.4g} kg",
        name,
    )
