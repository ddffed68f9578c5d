import numpy as np
import pytest

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import frame
from afb_dag.model.shapes import Primitive
from afb_dag.physics.collision.proof.reference import build_reference
from afb_dag.physics.collision.proof.round_shapes import round_excess

BAR = build_reference(convex_mesh(Primitive("box", (0.1, 0.1, 0.5), frame())))


@pytest.mark.parametrize(
    ("kind", "size", "at", "excess"),
    [
        ("capsule", (0.1, 0.3), (0, 0, 0), 0.0),
        ("capsule", (0.13, 0.3), (0, 0, 0), 0.03),
        ("capsule", (0.1, 0.45), (0, 0, 0), 0.05),
        ("sphere", (0.1,), (0.02, 0, 0), 0.02),
        ("sphere", (0.1,), (0.5, 0, 0), np.inf),
        ("capsule", (0.05, 0.7), (0, 0, 0), np.inf),
        ("cylinder", (0.05, 0.3), (0, 0, 0), np.inf),
    ],
)
def test_the_bound_is_how_far_the_shape_stands_out_of_a_bar(kind, size, at, excess):
    assert excess <= round_excess(BAR, Primitive(kind, size, frame(position=at))) + 1e-12 <= excess + 1e-4
