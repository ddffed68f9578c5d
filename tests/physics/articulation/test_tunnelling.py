"""Parts that are thinner than the allowed overlap. Sizes are in millimetres."""

import numpy as np
import pytest
from manifold3d import Manifold

from afb_dag.model.arrays import Mesh
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.proof import prove_sweep
from tests.physics.articulation.furniture import HINGE, SLIDE, block, jointed, scene_of

# Far from the thin parts, these make both bodies large, so that the whole millimetre of overlap is allowed.
BASE = block((-200, -100, -200), (0, 100, -150))
CARRIAGE = block((-200, -100, 150), (0, 100, 200))


def sliding(still, moving):
    scene = scene_of(carcass=still, drawer=moving)
    return prove_sweep(scene, jointed(scene, slide=SLIDE), JointThresholds()).collisions


def sheet(x):
    corners = np.array([[x, -50, -50], [x, 50, -50], [x, 50, 50], [x, -50, 50]]) / 1000
    return Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]]))


@pytest.mark.parametrize("at", [60.0, 101.3])
@pytest.mark.parametrize("thickness", [0.05, 0.3, 0.9, 1.5])
def test_wires_that_cross_collide(thickness, at):
    still = block((at, -50, 0), (at + thickness, 50, thickness))
    moving = block((-thickness, 7, -50), (0, 7 + thickness, 50))
    (hit,) = sliding(BASE + still, CARRIAGE + moving)
    assert hit.first == pytest.approx(at / 1000, abs=2 * thickness / 1000 + 1e-4)
    assert hit.point_m == pytest.approx([at / 1000, 0.007, 0], abs=2e-3)


def test_round_wires_of_small_triangles_collide():
    wire = Manifold.cylinder(20, 0.2, quality=8, center=True).refine(12)
    (hit,) = sliding(BASE + wire.rotate((70, 0, 0)).translate((80, 0, 0)), CARRIAGE + wire)
    assert hit.first == pytest.approx(0.08, abs=5e-4)


@pytest.mark.parametrize("half_side", [50, 20])
def test_plates_that_meet_face_to_face_collide(half_side):
    moving = block((-0.4, -half_side, -half_side), (0, half_side, half_side))
    (hit,) = sliding(block((90, -50, -50), (90.4, 50, 50)), moving)
    assert hit.first == pytest.approx(0.09, abs=1e-3)


def test_sheets_of_one_outline_collide():
    (hit,) = sliding(sheet(90), sheet(0))
    assert hit.first == pytest.approx(0.09, abs=1e-4)


def test_a_wire_on_a_hinge_meets_another_at_the_angle_that_geometry_gives():
    spoke = block((0, -30, 80), (0.3, 69, 80.3))
    bar = block((-50, 20, 130), (50, 20.3, 130.3))
    scene = scene_of(box=BASE + bar, lid=spoke + block((100, -70, 80), (150, 70, 88)))
    (hit,) = prove_sweep(scene, jointed(scene, hinge=HINGE), JointThresholds()).collisions
    assert hit.first == pytest.approx(np.pi / 4, abs=np.radians(0.6))


@pytest.mark.parametrize(
    ("still", "moving"),
    [
        (block((90, -50, 0), (90.3, 50, 0.3)), block((-0.3, 7, -0.2), (0, 7.3, 50))),
        (block((50, -50, -0.5), (150, 50, 0)), block((-100, -40, -0.3), (0, 40, 0.2))),
        (block((90, -9, -9), (90.5, 9, 9)) - block((80, -0.2, -6), (99, 0.2, 6)), block((-200, -0.3, -5), (0, 0.3, 5))),
    ],
    ids=["a tip that brushes a wire", "plates that rub", "a blade in a tight slot"],
)
def test_thin_parts_that_a_small_change_would_part_do_not_collide(still, moving):
    assert not sliding(BASE + still, CARRIAGE + moving)


@pytest.mark.parametrize("overrun", [0.0, 0.5])
def test_a_sheet_may_close_onto_another(overrun):
    assert not sliding(sheet(1000 * SLIDE["limits_m"][1] - overrun), sheet(0))
