"""`sem.usda`: the grasps that passed."""

from collections.abc import Sequence

import numpy as np

from afb_dag.model.grasps import Grasp
from afb_dag.openusd.opinions import Opinions
from afb_dag.openusd.paths import PrimPaths
from afb_dag.openusd.specs import TYPES, define, place, put, put_typed

LINE_WIDTH_M = 0.001


def write_grasps(opinions: Opinions, paths: PrimPaths, grasps: Sequence[Grasp]) -> None:
    """Each is a line from pad to pad, as SimReady has it, in a frame that approaches along Z and closes along Y."""
    for grasp in grasps:
        if not grasp.passed:
            continue
        spec = define(opinions.layer_for([grasp.claim]), paths.grasp(grasp.body, grasp.name), "BasisCurves")
        place(spec, grasp.body_from_grasp)
        ends = np.outer([-0.5, 0.5], [0.0, max(grasp.width_m, LINE_WIDTH_M), 0.0]) + 0.0
        values = {
            "type": "linear",
            "purpose": "guide",
            "curveVertexCounts": [2],
            "points": ends,
            "extent": ends + np.outer([-0.5, 0.5], [LINE_WIDTH_M] * 3),
            "afb:grasp:gripper": grasp.gripper,
            "afb:grasp:width": float(grasp.width_m),
            "afb:grasp:confidence": float(grasp.confidence),
        }
        put(spec, values)
        put_typed(spec, "widths", TYPES.FloatArray, [LINE_WIDTH_M]).SetInfo("interpolation", "constant")
