"""`sem.usda`: what the item is, and the grasps that passed."""

from collections.abc import Sequence

import numpy as np
from pxr import Sdf

from afb_dag.formats.usd.write.opinions import Opinions
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.formats.usd.write.specs import TYPES, apply, define, over, place, put, put_typed
from afb_dag.geometry.frames import unit
from afb_dag.model.grasps import Grasp
from afb_dag.model.settings.about import About

LINE_WIDTH_M = 0.001


def write_labels(layer: Sdf.Layer, paths: PrimPaths, about: About) -> None:
    """The owner's own words, which make no physical claim and need no approval."""
    for taxonomy, label in {"class": about.category, "wikidata_qcode": about.wikidata}.items():
        if label:
            _label(over(layer, paths.root), taxonomy, label)
    if about.forward:
        name = "simready:assetFrame:forwardDirection"
        direction = unit(about.forward)
        put_typed(over(layer, paths.root), name, TYPES.Vector3f, direction, Sdf.VariabilityUniform).custom = True


def write_material_labels(layer: Sdf.Layer, paths: PrimPaths, looks: Sequence[str], material: str | None) -> None:
    """For segmentation by material. An item's material says what a look shows only where it has just the one."""
    for look in looks:
        _label(over(layer, paths.look(look)), "material", material if material and len(looks) == 1 else look)


def _label(spec: Sdf.PrimSpec, taxonomy: str, label: str) -> None:
    apply(spec, f"SemanticsLabelsAPI:{taxonomy}")
    put(spec, {f"semantics:labels:{taxonomy}": [label]})


def write_grasps(opinions: Opinions, paths: PrimPaths, grasps: Sequence[Grasp]) -> None:
    """Each is a line from pad to pad, as SimReady has it, in a frame that approaches along Z and closes along Y."""
    for grasp in grasps:
        if not grasp.passed:
            continue
        spec = define(opinions.layer_for([grasp.claim]), paths.grasp(grasp.body, grasp.name), "BasisCurves")
        place(spec, grasp.body_from_grasp)
        ends = np.outer([-0.5, 0.5], [0, max(grasp.width_m, LINE_WIDTH_M), 0]).astype(np.float32) + 0
        # Validators want the very extent that USD computes, which it does in float32.
        extent = np.array([ends[0] - LINE_WIDTH_M / 2, ends[1] + LINE_WIDTH_M / 2])
        values = {
            "type": "linear",
            "purpose": "guide",
            "curveVertexCounts": [2],
            "points": ends,
            "extent": extent,
            "afb:grasp:gripper": grasp.gripper,
            "afb:grasp:width": float(grasp.width_m),
            "afb:grasp:confidence": float(grasp.confidence),
        }
        put(spec, values)
        put_typed(spec, "widths", TYPES.FloatArray, [LINE_WIDTH_M]).SetInfo("interpolation", "constant")
