"""Each scenario against its closed form, and against the fault that it is there to catch."""

from dataclasses import replace

import numpy as np
import pytest

from afb_dag.geometry.convex import convex_points, transform_convex
from afb_dag.geometry.frames import frame, rotation_about, rotation_from_quaternion
from afb_dag.model.settings.tasks import ContainmentSetup, DropSetup, InsertionSetup, PendulumSetup, PushSetup
from afb_dag.model.shapes import Hull
from afb_dag.simulation.rig import floor_rig
from afb_dag.simulation.rigid.fits import containment, insertion
from afb_dag.simulation.rigid.floor import drop, placement, rest
from afb_dag.simulation.rigid.friction import incline, push, slide
from afb_dag.simulation.rigid.inertia import pendulum, wrench
from tests.simulation.items import ball, box, jug, records, rod, specimen, tray, with_inertial

SIDES = (0.1, 0.06, 0.04)
BRICK, TOWER = records([box(SIDES)]), records([box((0.04, 0.06, 0.2))])
FINGER_PATH = [(0.06, -0.06, 0.05), (0.06, 0.06, 0.05)]


def rig(item, saved=None, **runtime):
    return floor_rig(specimen(item, saved, **runtime))


def failed(trial):
    return [measure.quantity for measure in trial.measures if not measure.passed]


def hull_of(shapes):
    return [Hull(np.vstack([convex_points(shape) for shape in shapes]))]


def random_item(seed):
    rng = np.random.default_rng(seed)
    size = 10 ** rng.uniform(-2, 2.7)
    sides = size * np.array([1, *10 ** rng.uniform(-2, 0, 2)])
    shape = [box(sides), ball(size / 2), rod(sides[1] / 2, size), Hull(rng.normal(size=(30, 3)) * sides / 4)][seed % 4]
    moved = frame(rotation_from_quaternion(rng.normal(size=4)), rng.normal(size=3) * size * 10 ** rng.uniform(-2, 3))
    return records([transform_convex(moved, shape)], mass_kg=500 * sides.prod(), friction=rng.uniform(0.05, 1.2))


@pytest.mark.parametrize("seed", range(24))
def test_the_default_set_passes_a_sound_item_of_any_size_shape_and_origin(seed):
    one = rig(random_item(seed))
    for trial in (placement(one), drop(one, DropSetup()), slide(one.specimen), wrench(one)):
        assert not failed(trial)


@pytest.mark.parametrize(("height", "penetration"), [(0.05, -5.0), (0.03, 5.0)])
def test_placement_catches_a_collider_that_is_too_fat_or_too_thin(height, penetration):
    trial = placement(rig(records([box(SIDES)], colliders=[box((0.1, 0.06, height))])))
    assert failed(trial) == ["penetration_mm"]
    assert trial.measured("penetration_mm") == pytest.approx(penetration, abs=0.05)


def test_placement_catches_a_slanted_underside():
    slanted = box(SIDES, rotation=rotation_about([1, 0, 0], np.radians(8)))
    trial = placement(rig(records([box(SIDES)], colliders=[slanted])))
    assert "tilt_deg" in failed(trial)
    assert trial.measured("tilt_deg") == pytest.approx(8, abs=0.1)


def test_a_drop_follows_free_fall_until_it_lands():
    trial = drop(rig(BRICK), DropSetup(height_mm=200))
    times = trial.motion.times_s[:40]
    assert trial.columns["height_mm"][:40] == pytest.approx(200 - 9810 * times**2 / 2, abs=2)


def test_a_drop_catches_tunnelling_through_a_thin_table():
    marble, setup = records([ball(0.005)]), DropSetup(height_mm=500)
    assert drop(floor_rig(specimen(marble), 0.002), setup).passed
    soft = specimen(marble, speculative_contacts=False, contact_time_constant_s=0.02)
    assert failed(drop(floor_rig(soft, 0.002), setup)) == ["sunk_mm"]


def test_a_drop_measures_the_rebound_and_catches_a_gain_of_energy():
    def dropped(ratio, time_constant):
        runtime = {"contact_damping_ratio": ratio, "contact_time_constant_s": time_constant}
        return drop(rig(records([ball(0.03)]), speculative_contacts=False, **runtime), DropSetup())

    assert dropped(0.3, 0.02).passed
    assert dropped(0.3, 0.02).measured("rebound_mm") > 10 > dropped(1.0, 0.02).measured("rebound_mm")
    assert "energy_gain" in failed(dropped(0.1, 0.004))


@pytest.mark.parametrize("saved", [0.3, 0.7])
def test_slide_push_and_incline_catch_a_friction_that_is_not_the_recorded_one(saved):
    wrong = rig(BRICK, records([box(SIDES)], friction=saved))
    assert not any(trial.passed for trial in (slide(wrong.specimen), push(wrong, PushSetup()), incline(wrong)))


@pytest.mark.parametrize(("rule", "expected"), [("item", 0.5), ("max", 0.8), ("min", 0.5), ("geometric", 0.4**0.5)])
def test_friction_combines_by_the_runtimes_rule(rule, expected):
    trial = slide(specimen(BRICK, friction_combination=rule, floor_friction=0.8))
    assert trial.passed
    assert trial.measured("friction") == pytest.approx(expected, rel=0.01)


def test_a_brick_slides_and_a_tower_tips():
    sliding, tipping = incline(rig(BRICK)), incline(rig(TOWER))
    assert sliding.passed and sliding.note.startswith("It slides")
    assert sliding.measured("angle_deg") == pytest.approx(np.degrees(np.arctan(0.5)), abs=1)
    assert tipping.passed and tipping.note.startswith("It tips")
    assert tipping.measured("angle_deg") == pytest.approx(np.degrees(np.arctan(0.2)), abs=0.3)


def test_a_tower_slides_when_pushed_low_and_tips_when_pushed_high():
    low, high = (push(rig(TOWER), PushSetup(height_mm=height)) for height in (10, 160))
    assert low.passed and low.measured("force_n") == pytest.approx(0.5 * 0.2 * 9.81, rel=0.05)
    assert high.passed and high.measured("load_ratio") == pytest.approx(20 / 160, rel=0.05)


def test_an_incline_catches_a_collider_with_a_narrow_foot():
    narrow = records([box((0.08, 0.08, 0.2))], colliders=[box((0.03, 0.08, 0.2))])
    assert failed(incline(rig(narrow))) == ["load_ratio"]


@pytest.mark.parametrize(
    "fault",
    [
        {"mass_kg": 0.21},
        {"centre_m": np.array([0.001, 0, 0])},
        {"inertia_kg_m2": BRICK.masses.bodies["body"].inertial.inertia_kg_m2[[1, 0, 2]][:, [1, 0, 2]]},
    ],
    ids=["mass", "centre", "swapped axes"],
)
def test_a_wrench_catches_wrong_mass_properties(fault):
    assert wrench(rig(BRICK)).measured("response_error") < 1e-6
    assert "response_error" in failed(wrench(rig(BRICK, with_inertial(BRICK, **fault))))


def test_a_pendulum_has_the_period_of_the_textbook_and_catches_a_wrong_inertia():
    setup = PendulumSetup(pivot_m=(0.05, 0, 0), amplitude_deg=60)
    small = 2 * np.pi * np.sqrt(((0.1**2 + 0.04**2) / 12 + 0.05**2) / (9.81 * 0.05))
    trial = pendulum(specimen(BRICK), setup)
    assert trial.passed
    assert trial.measured("period_s") == pytest.approx(1.07318 * small, rel=1e-3)
    heavier = with_inertial(BRICK, inertia_kg_m2=1.2 * BRICK.masses.bodies["body"].inertial.inertia_kg_m2)
    assert failed(pendulum(specimen(BRICK, heavier), setup)) == ["period_s"]
    assert "does not swing" in pendulum(specimen(BRICK), PendulumSetup(pivot_m=(0, 0.02, 0))).fault


@pytest.mark.parametrize("collider", [hull_of(tray()), tray()[1:]], ids=["filled", "no floor"])
def test_containment_catches_a_collider_that_loses_the_contents(collider):
    setup = ContainmentSetup(count=3)
    assert containment(specimen(records(tray())), setup).measured("balls_inside") == 3
    assert failed(containment(specimen(records(tray(), colliders=collider)), setup)) == ["balls_inside"]


def test_a_ball_that_is_wedged_in_the_collider_is_not_contained():
    halves = [box((0.05, 0.1, 0.06), (side * 0.025, 0, 0.03)) for side in (-1, 1)]
    trial = containment(specimen(records(tray(), colliders=[*tray(), *halves])), ContainmentSetup(count=1))
    assert "collider fills" in trial.fault


def test_contents_must_fit_where_they_are_put():
    assert "does not fit" in containment(specimen(records(tray())), ContainmentSetup(diameter_mm=95)).fault


def test_insertion_needs_the_stated_clearance():
    def inserted(**sizes):
        return insertion(specimen(records(jug())), InsertionSetup(path_m=FINGER_PATH, **sizes))

    assert inserted(diameter_mm=16, clearance_mm=1.5).passed
    tight, thick = inserted(diameter_mm=16, clearance_mm=2.5), inserted(diameter_mm=24)
    assert "in the way" in tight.fault and not failed(tight)
    assert "in the way" in thick.fault and failed(thick) == ["short_of_end_mm"]


def test_insertion_catches_a_collider_that_fills_the_opening():
    filled = specimen(records(jug(), colliders=hull_of(jug())))
    trial = insertion(filled, InsertionSetup(path_m=FINGER_PATH, diameter_mm=10))
    assert "collider closes an opening" in trial.fault and failed(trial) == ["short_of_end_mm"]
    assert trial.place == "[0.06, 0, 0.05] m"


def test_rest_catches_loose_bodies_that_start_inside_each_other():
    def stacked(height):
        return rest(specimen(records({"low": [box(SIDES)], "high": [box(SIDES, (0, 0, height))]})))

    assert stacked(0.04).passed and stacked(0.04).measured("travel_mm") < 0.1
    assert failed(stacked(0.03)) == ["overlap_mm"] and set(stacked(0.03).place.split(" and ")) == {"low", "high"}


def test_limits_can_be_stated():
    fat = specimen(records([box(SIDES)], colliders=[box((0.1, 0.06, 0.05))]))
    assert placement(floor_rig(replace(fat, limits=fat.limits.model_copy(update={"gap_mm": 6})))).passed
