import numpy as np
import pytest
from manifold3d import Manifold

from afb_dag.physics.mating.sweep import Interference
from tests.physics.mating.pairs import SIDES, block, cup, peg, rod, swept, thread


@pytest.mark.parametrize(("gap_mm", "floor"), [(0.05, 3), (0.4, 3), (0.1, -1)])
def test_the_clearance_is_the_gap_between_the_flats(gap_mm, floor):
    path = swept(peg(), block(3 + gap_mm, floor))
    true_m = gap_mm / 1e3 * np.cos(np.pi / SIDES)
    assert 0.99 * true_m <= path.clearance_m <= true_m
    assert path.travel_m == pytest.approx(0.009, abs=1e-4)
    assert path.stops == (floor == 3)


def test_the_seat_and_the_way_out_are_in_the_sockets_frame():
    socket = block().rotate((0, 90, 0)).translate((5, 6, 7))
    path = swept(peg(), socket, position_m=(0.005, 0.006, 0.007), quaternion_wxyz=(1, 0, 1, 0), out=(2, 0, 0))
    assert path.clearance_m == pytest.approx(1e-4, rel=0.01)


def test_a_lip_that_only_the_way_out_meets_is_an_interference():
    found = swept(rod(3, 3, 6) + rod(2, 5, 25), block() + (rod(4, 9, 12) - rod(2.7, 8, 13)))
    assert found.depth_m == pytest.approx(3e-4, rel=0.02)
    assert 0.003 < found.travel_m < found.free_from_m == pytest.approx(0.009, abs=1e-5)
    assert 0.0026 < np.hypot(*found.point_m[:2]) < 0.00301


def test_parts_that_are_drawn_line_to_line_have_no_clearance():
    found = swept(peg(), block(3))
    assert isinstance(found, Interference)
    assert found.depth_m == 0


@pytest.mark.parametrize("keys", [{"position_m": (0, 0, 0.1)}, {"position_m": "lowest"}])
def test_parts_that_never_meet_are_no_mate(keys):
    assert swept(peg(), block(floor=-1), **keys) is None


def test_a_cup_is_lowered_into_itself_wherever_its_file_has_it():
    path = swept(cup().translate((40, -7, 3)), cup(), position_m="lowest")
    assert path.socket_from_plug[:3, 3] == pytest.approx([-0.04, 0.007, 0.002], abs=3e-5)
    assert path.is_taper


def test_a_lowered_peg_finds_an_off_centre_hole_that_its_file_has_it_over():
    socket = block() + Manifold.cube((30, 20, 12)).translate((9, -10, 0))
    path = swept(peg().translate((0, 0, 50)), socket, position_m="lowest")
    assert path.socket_from_plug[:3, 3] == pytest.approx([0, 0, -0.05], abs=1e-5)


def test_plates_stack_with_nothing_beside_them():
    path = swept(rod(20, 0, 2), rod(20, 0, 2), position_m="lowest")
    assert path.socket_from_plug[:3, 3] == pytest.approx([0, 0, 0.002], abs=1e-5)
    assert not path.is_guided


@pytest.mark.parametrize("pitch_mm", [2, -2])
def test_a_nut_is_turned_into_its_thread_and_leaves_only_along_it(pitch_mm):
    bolt = thread(3, 0, 3, pitch_mm)
    nut = (rod(5, 0.2, 2.5) - thread(3.2, 0, 3, pitch_mm)).rotate((0, 0, 100))
    path = swept(nut, bolt, pitch_mm=pitch_mm)
    turn_deg = np.degrees(np.arctan2(*path.socket_from_plug[[1, 0], 0]))
    assert turn_deg == pytest.approx(-100, abs=5)
    # The gap of 0.2 mm along the radius is shorter across a flank, whose slope is 0.4 mm in 2 mm / 2 pi.
    assert path.clearance_m == pytest.approx(2e-4 / np.hypot(1, 0.4 * np.pi), rel=0.2)
    assert isinstance(swept(nut.rotate((0, 0, -100)), bolt), Interference)
