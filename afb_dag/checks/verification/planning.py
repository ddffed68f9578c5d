"""A package's files for planners. No signature covers them, so what they state is proven again."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from xml.etree.ElementTree import fromstring

import numpy as np
from ruamel.yaml import YAML, YAMLError

from afb_dag.checks.readback.quantities import Table
from afb_dag.checks.verification.stage import mismatch
from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.planning_files import PLANNING_FOLDER, Spheres, sphere_files, spheres_path, srdf_file, srdf_path
from afb_dag.formats.urdf.write.writer import link_frames
from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import body_surface
from afb_dag.model.digests import sha256
from afb_dag.model.findings import Finding
from afb_dag.physics.articulation.kinematics import inverse
from afb_dag.physics.planning.pairs import PairAnalysis, ProofEffort
from afb_dag.physics.planning.spheres import as_spheres, uncovered_m

_EFFORT = ProofEffort(margin_m=0.0, apart_cells=200_000, touching_cells=2048, poses=0)
"""More than a build spends, so that the rounding of the saved shapes overturns none of its proofs."""
_FINER = replace(_EFFORT, apart_cells=2_000_000, pieces=4 * _EFFORT.pieces)
"""Rounding also changes how a shape is cut up, on which a narrow gap's proof depends. This is for those pairs."""
_ROUNDING = 1e-5
"""The share of the item's reach by which a saved surface may leave its spheres."""


def stated_planning_files(item: ExportedItem, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files as the writers would make them for the pairs and the spheres that the package states."""
    expected = srdf_file(item, _disabled(item, files)) if srdf_path(item.name) in files else {}
    spheres = _spheres(item, files)
    return expected | (sphere_files(item, spheres) if spheres is not None else {})


def planning_content(files: Mapping[str, bytes]) -> dict[str, Table]:
    """The text of each file but the URDF, which is compared like the other models."""
    names = [name for name in files if name.startswith(PLANNING_FOLDER) and not name.endswith(".urdf")]
    return {name: {"its checksum": sha256(files[name])} for name in names}


def planning_faults(item: ExportedItem, files: Mapping[str, bytes]) -> Iterator[Finding]:
    if disabled := _disabled(item, files):
        shapes = {body: [shape for shape, _ in members] for body, members in item.shapes.items()}
        unproven = list(disabled)
        for effort in (_EFFORT, _FINER):
            if unproven:
                analysis = PairAnalysis(item.scene, item.mechanism, shapes, effort)
                unproven = [pair for pair in unproven if analysis.reason(pair) is None]
        for pair in unproven:
            yield mismatch(f"{srdf_path(item.name)} disables {' and '.join(pair)}, which may collide.")
    if (spheres := _spheres(item, files)) is None:
        return
    for body in (body for body in item.scene.bodies if body.parts):
        own = spheres.get(body.name)
        if not own or uncovered_m(body_surface(body), own)[0] > _ROUNDING * item.reach_m:
            yield mismatch(f"The spheres of {spheres_path(item.name, 'yaml')} do not enclose {body.name}.")


def _disabled(item: ExportedItem, files: Mapping[str, bytes]) -> dict[tuple[str, str], str]:
    bodies = {shown: body for body, shown in item.names.items()}
    entries = fromstring(files.get(srdf_path(item.name), b"<robot/>")).findall("disable_collisions")
    return {(bodies[one.attrib["link1"]], bodies[one.attrib["link2"]]): one.attrib["reason"] for one in entries}


def _spheres(item: ExportedItem, files: Mapping[str, bytes]) -> Spheres | None:
    if (text := files.get(spheres_path(item.name, "yaml"))) is None:
        return None
    try:
        stated = YAML(typ="safe").load(text)["collision_spheres"]
    except YAMLError as error:
        raise ValueError("the spheres are not YAML") from error
    bodies = {shown: body for body, shown in item.names.items()}
    link_from_body = link_frames(item)
    spheres = {}
    for link, members in stated.items():
        body = bodies[link]
        centres = np.array([one["center"] for one in members], float)
        radii = np.array([one["radius"] for one in members], float)
        if not (np.isfinite(centres).all() and np.isfinite(radii).all() and (radii > 0).all()):
            raise ValueError(f"a sphere of {link} has no size or no place")
        spheres[body] = as_spheres(transform_points(inverse(link_from_body[body]), centres), radii)
    return spheres
