"""CoACD as a method. It aborts the interpreter on bad input and cannot be interrupted, so it runs as a process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from afb_dag.model.arrays import Floats
from afb_dag.model.colliders import ColliderRequest
from afb_dag.model.errors import CheckError, TransientError
from afb_dag.model.shapes import Convex
from afb_dag.physics.collision import coacd_process
from afb_dag.physics.collision.engine_limits import usable_hull
from afb_dag.physics.collision.proof.reference import build_reference
from afb_dag.physics.collision.proof.requirements import Requirements
from afb_dag.physics.collision.proof.shapes import enclosed

THRESHOLDS = (0.01, 1.0)
"""The range that CoACD accepts."""
THRESHOLD_PER_ERROR = 1.5
"""CoACD's error, as a share of the longest side, is about two thirds of its threshold."""
TIGHTENING = 0.7
"""Each run takes seconds, so a miss lowers the threshold by a large step."""


def coacd_shapes(request: ColliderRequest) -> tuple[Convex, ...]:
    """Tightens the threshold until the requirements hold. At the tightest, the result may fail its measurement."""
    reference = build_reference(request.source)
    requirements = Requirements.of(reference, request.tolerance_m, request.regions, request.keep_clear)
    threshold = float(np.clip(THRESHOLD_PER_ERROR * requirements.tolerance, *THRESHOLDS))
    deadline = time.monotonic() + request.time_limit_s
    while True:
        shapes = tuple(usable_hull(points, request.tolerance_m) for points in _run(request, threshold, deadline))
        polytopes = [enclosed(shape, reference.scaling) for shape in shapes]
        missed = requirements.gaps(polytopes) or any(
            requirements.intrusions(polytope.planes, polytope.corners) for polytope in polytopes
        )
        if not missed or threshold == THRESHOLDS[0] or len(shapes) > request.max_hulls:
            return shapes
        threshold = max(TIGHTENING * threshold, THRESHOLDS[0])


def _run(request: ColliderRequest, threshold: float, deadline: float) -> list[Floats]:
    # CoACD's own repair fattens a mesh, so it gets the solid where there is one.
    mesh, repair = (request.solid.mesh, "off") if request.solid else (request.source, "auto")
    with tempfile.TemporaryDirectory() as folder:
        given = Path(folder, "mesh.npz")
        made = Path(folder, "hulls.npz")
        np.savez(given, vertices=mesh.vertices, faces=mesh.faces)
        command = [sys.executable, "-m", coacd_process.__name__, str(given), str(made), str(threshold), repair]
        try:
            finished = subprocess.run(
                command,
                env={**os.environ, "OMP_NUM_THREADS": "1"},
                capture_output=True,
                timeout=max(deadline - time.monotonic(), 0.0),
                check=False,
            )
        except subprocess.TimeoutExpired:
            message = f"CoACD did not reach the tolerance within {request.time_limit_s:g} s."
            remedy = "Raise time_limit_s or the tolerance, or use the method auto."
            raise TransientError("collider_timed_out", message, remedy) from None
        if finished.returncode == 0:
            with np.load(made) as stored:
                if stored.files:
                    return [stored[key] for key in stored.files]
    message = f"CoACD ended with status {finished.returncode} and no hulls."
    raise CheckError("collider_coacd_failed", message, "Use the method auto.")
