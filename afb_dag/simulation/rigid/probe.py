"""The probe: a small cube that is put on each support rests on the surface that one sees."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import frame
from afb_dag.geometry.spatial.queries import first_hits
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.geometry.spatial.tree import triangle_tree
from afb_dag.model.arrays import Floats
from afb_dag.model.colliders import Collider
from afb_dag.model.mass import Inertial
from afb_dag.model.measure import Measure
from afb_dag.model.shapes import Primitive
from afb_dag.model.wording import point_text
from afb_dag.physics.collision.features.chords import Scrutiny
from afb_dag.physics.collision.features.demands import LEAST_SLACK
from afb_dag.physics.collision.features.level_faces import CUBE_M, FLAT_M, UNEVEN_ERROR_M, find_support_spots
from afb_dag.physics.collision.proof.reference import Reference, build_reference, welded
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.specimen import Assembly, Specimen
from afb_dag.simulation.staging import Staging, prop
from afb_dag.simulation.trials import FINE_SAMPLE_S, Trial

MOST_PROBES = 24
"""The widest supports get one each."""
_SIDE_M = 0.008
_PROBE_KG = 0.02
"""The probe is well within the cube that defines a support, and as heavy as a small part."""
_FOOTPRINT = np.array([[x, y, 0.0] for x in (-1, 0, 1) for y in (-1, 0, 1)]) * _SIDE_M / 2
_LOOKING = Scrutiny(samples=3000, phase=0.62, margin=0.0)
_FEWEST_SPOTS = 10
"""A support with fewer is a corner of the surface."""
_DROP_M = 2e-4
_SETTLING_S = 0.1
"""The probe starts this far above the collider, and gets at least this long to come to rest."""


@dataclass(frozen=True)
class ProbeSpot:
    """A point on a support of `body`, in the item's frame. The surface under the probe is even to `uneven_m`."""

    body: str
    at_m: tuple[float, ...]
    uneven_m: float


def probe_spots(assembly: Assembly, colliders: Mapping[str, Collider]) -> tuple[ProbeSpot, ...]:
    """One for each support that has room for the probe in the reference pose, the widest first."""
    touched = [body for body in assembly.surfaces if colliders[body].features.measured]
    found = [one for body in touched for one in _spots_of(body, assembly, colliders)]
    return tuple(spot for _, spot in sorted(found, key=lambda one: -one[0])[:MOST_PROBES])


def probe(specimen: Specimen, spots: tuple[ProbeSpot, ...]) -> Trial:
    """The item is held as authored. Only a collider that was made to keep its supports is judged."""
    shape = Primitive("box", (_SIDE_M / 2,) * 3, frame())
    inertial = Inertial(_PROBE_KG, np.zeros(3), _PROBE_KG * _SIDE_M**2 / 6 * np.eye(3))
    probes = [prop(f"probe_{n}", shape, inertial, frame(position=spot.at_m)) for n, spot in enumerate(spots)]
    rig = Rig.staged(specimen, Staging(specimen.assembly.bodies, locked=True, base="held", added=probes))
    bodies = [rig.world.bodies.index(one.root) for one in probes]
    points = np.array([spot.at_m for spot in spots])
    clear = _SIDE_M / 2 + _DROP_M + specimen.standoff_m + specimen.engine.margin_m
    for body, point, proud in zip(bodies, points, _proud_m(rig, points), strict=True):
        rig.world.place(body, frame(position=point - (clear + proud) * DOWN))
    rig.run(max(_SETTLING_S, specimen.settling_s), FINE_SAMPLE_S)
    motion = rig.motion()
    hovers = motion.poses[:, bodies, 2, 3] - _SIDE_M / 2 - points[:, 2]

    soft = specimen.resting_depth_m + specimen.standoff_m + 2 * specimen.engine.margin_m
    resolved = max(UNEVEN_ERROR_M, 2 * LEAST_SLACK * specimen.assembly.size_m)
    limits = np.array([resolved + 2 * spot.uneven_m + soft for spot in spots])
    judged = np.array([specimen.physics.colliders[spot.body].keeps_every_feature for spot in spots])
    worst = int(np.argmax(np.abs(hovers[-1]) / limits * (judged | ~judged.any())))
    measures = (
        Measure("hover_mm", 1e3 * hovers[-1, worst], 0.0, 1e3 * limits[worst] if judged[worst] else None),
        Measure("supports", len(spots), None),
    )
    note = "" if judged[worst] else "The collider was not made to keep every support, so the height is not judged."
    place = f"{spots[worst].body} at {point_text(points[worst])}"
    return Trial(measures, motion, {"hover_mm": 1e3 * hovers[:, worst]}, note, place=place)


def _proud_m(rig: Rig, points: Floats) -> Floats:
    """How far the collider stands above each point, under any part of the probe."""
    height = CUBE_M - _SIDE_M
    starts = (points[:, None] + _FOOTPRINT - height * DOWN).reshape(-1, 3)
    tree = triangle_tree(rig.collider.vertices[rig.collider.faces])
    drops = first_hits(tree, starts, np.tile(DOWN, (len(starts), 1)), height)[0]
    return np.asarray(height - drops.reshape(len(points), -1).min(axis=1))


def _spots_of(body: str, assembly: Assembly, colliders: Mapping[str, Collider]) -> Iterator[tuple[float, ProbeSpot]]:
    """Each support's width, and its middlemost spot on which the whole probe stands, clear of other bodies."""
    reference = build_reference(welded(assembly.surfaces[body]))
    spots = find_support_spots(reference, -DOWN, _LOOKING)
    uneven = _unevenness_m(reference, spots.points)
    points = reference.scaling.body(spots.points)
    usable = uneven < np.where(spots.flat, FLAT_M, UNEVEN_ERROR_M)
    for other, surface in assembly.surfaces.items():
        reach = _SIDE_M + colliders[other].tolerance_m
        near = usable & (
            (points > surface.vertices.min(axis=0) - reach) & (points < surface.vertices.max(axis=0) + reach)
        ).all(axis=1)
        if other != body and near.any():
            usable[near] = MeshQueries(surface).outside_by(points[near] - _SIDE_M / 2 * DOWN) > reach
    labels, widths = spots.grouped()
    for label in np.flatnonzero(np.bincount(labels[usable]) >= _FEWEST_SPOTS):
        own = np.flatnonzero(usable & (labels == label))
        best = own[np.linalg.norm(points[own] - points[own].mean(axis=0), axis=1).argmin()]
        yield widths[label] * reference.scaling.size, ProbeSpot(body, tuple(points[best].tolist()), float(uneven[best]))


def _unevenness_m(reference: Reference, points: Floats) -> Floats:
    size = reference.scaling.size
    starts = (points[:, None] + (_FOOTPRINT - _SIDE_M * DOWN) / size).reshape(-1, 3)
    drops = reference.cast(starts, DOWN, 2 * _SIDE_M / size)[0].reshape(-1, len(_FOOTPRINT))
    return np.asarray(np.abs(drops * size - _SIDE_M).max(axis=1))
