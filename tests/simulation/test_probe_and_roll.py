"""The probe and the roll against their closed forms, and against the faults that they are there to catch."""

from dataclasses import replace

import numpy as np
import pytest

from afb_dag.geometry.convex import convex_points, transform_convex
from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.model.shapes import Hull
from afb_dag.simulation.rig import floor_rig
from afb_dag.simulation.rigid.probe import probe, probe_spots
from afb_dag.simulation.rigid.roll import assembly_roller, roll
from tests.simulation.items import ball, box, joint, records, rod, specimen, tray, with_inertial


def promising(item):
    return replace(
        item, colliders={name: replace(one, keeps_every_feature=True) for name, one in item.colliders.items()}
    )


def probed(item):
    one = specimen(item)
    return probe(one, probe_spots(one.assembly, item.colliders))


def rolled(item):
    one = specimen(item)
    return roll(floor_rig(one), assembly_roller(one.assembly))


def test_a_probe_rests_on_each_step_of_a_stair():
    trial = probed(promising(records([box((0.1, 0.1, 0.02 * n), (0.1 * n, 0, 0.01 * n)) for n in (1, 2, 3)])))
    assert trial.passed and trial.measured("supports") == 3
    assert trial.measured("hover_mm") == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("error_mm", [1.5, -1.5])
def test_a_floor_that_is_too_high_or_too_low_fails_only_where_it_was_to_be_kept(error_mm):
    floor = box((0.09, 0.09, 0.005), (0, 0, 0.0025 + error_mm / 1e3))
    item = records(tray(), colliders=[floor, *tray()[1:]])
    trial = probed(promising(item))
    assert not trial.passed and trial.measured("hover_mm") == pytest.approx(error_mm, abs=0.1)
    assert probed(item).passed and "not judged" in probed(item).note


def test_no_probe_goes_where_another_body_is():
    bodies = {"table": [box((0.2, 0.2, 0.02))], "lid": [box((0.2, 0.2, 0.01), (0, 0, 0.016))]}
    item = records(bodies, joints=[joint("lift", "prismatic", "table", "lid", limits=(0, 0.1))])
    assert [spot.body for spot in probe_spots(specimen(item).assembly, item.colliders)] == ["lid"]


@pytest.mark.parametrize("shape", [ball(0.03), ball(0.004), ball(0.5), rod(0.03, 0.1), rod(0.2, 0.03)])
def test_a_round_body_rolls_as_far_as_its_inertia_predicts(shape):
    placed = transform_convex(frame(rotation_about((1, 2, 3), 0.7), (0.3, -0.2, 0.1)), shape)
    trial = rolled(promising(records([placed])))
    assert trial.passed and not trial.note
    assert trial.measured("travel_share") == pytest.approx(1, abs=0.08)


def test_a_can_with_twelve_sides_for_a_collider_does_not_roll():
    item = records([rod(0.03, 0.1)], colliders=[Hull(convex_points(rod(0.03, 0.1), 12))])
    assert not rolled(promising(item)).passed
    assert rolled(item).passed and "not judged" in rolled(item).note


def test_a_small_rim_of_hulls_is_measured_and_not_judged():
    trial = rolled(promising(records([rod(0.005, 0.02)], colliders=[Hull(convex_points(rod(0.005, 0.02), 16))])))
    assert trial.passed and trial.measured("travel_share") < 0.7 and "its rim" in trial.note


def test_a_weighted_ball_is_not_judged_and_a_brick_is_not_rolled():
    weighted = with_inertial(promising(records([ball(0.03)])), centre_m=np.array([0, 0, -0.01]))
    assert "off its middle" in rolled(weighted).note
    assert assembly_roller(specimen(records([box((0.1, 0.06, 0.04))])).assembly) is None
