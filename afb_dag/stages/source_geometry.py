"""The stage that reads an item's source."""

from dataclasses import replace

import numpy as np

from afb_dag.formats.conversion import convert, scene_bounds
from afb_dag.formats.reading import read_file
from afb_dag.formats.sizes import unstated_size_findings
from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.results import Figure, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.source import SourceSettings
from afb_dag.physics.articulation.kinematics import inverse


def source_geometry(source_files: Files, *, source: SourceSettings) -> Result[Scene]:
    """The source's bodies, parts, looks and joints, in metres with Z up, scaled and about the chosen origin."""
    scene = convert(read_file(source_files.entry(), source_files, source.variants), source)
    if source.fill_voids:
        from afb_dag.geometry.repair.voids import without_inner_skin

        scene = replace(scene, bodies=tuple(map(without_inner_skin, scene.bodies)))
    bounds = scene_bounds(scene)
    triangles = {body.name: {part.name: len(part.mesh.faces) for part in body.parts} for body in scene.bodies}
    figures: dict[str, Figure] = {
        "triangles": sum(count for parts in triangles.values() for count in parts.values()),
        "parts": sum(map(len, triangles.values())),
        "size_m": " x ".join(f"{side:.3g}" for side in bounds[1] - bounds[0]),
        **{f"size_{axis}_m": float(side) for axis, side in zip("xyz", bounds[1] - bounds[0], strict=True)},
    }
    evidence = {
        "format": source.suffix.lstrip("."),
        "frame": "the item's: metres, right-handed, Z up",
        "conversion": scene.conversion,
        "item_from_authored": scene.item_from_authored,
        "bounds_m": bounds,
        "triangles_by_body_and_part": triangles,
    }
    return Result(
        scene, scene.findings + (() if source.states_size else _size_doubts(scene, bounds)), figures, evidence
    )


def _size_doubts(scene: Scene, bounds_m: Floats) -> tuple[Finding, ...]:
    """`origin` may have moved the item, and what tells a normalised mesh is where it lay in its file."""
    assert scene.conversion
    stored_origin = scene.item_from_authored[:3, 3]
    squares = []
    for body in scene.bodies:
        origin = transform_points(inverse(body.item_from_body), stored_origin)
        offsets = (part.mesh.vertices - origin if origin.any() else part.mesh.vertices for part in body.parts)
        squares += [np.einsum("nd,nd->n", each, each).max() for each in offsets]
    found = unstated_size_findings(bounds_m - stored_origin, float(np.sqrt(max(squares))), scene.conversion)
    # Round numbers are the rule where a size is typed.
    is_typed = all(part.primitive for body in scene.bodies for part in body.parts)
    return tuple(finding for finding in found if not (is_typed and finding.code == "size_looks_normalised"))
