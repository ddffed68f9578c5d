"""Grippers, declared and proposed grasps, the episodes, and what they ask of the collider."""

from dataclasses import replace

import numpy as np
import pytest

from afb_dag.geometry.convex import convex_points
from afb_dag.model.errors import InputError
from afb_dag.model.joints import Latch, Mimic
from afb_dag.model.settings.grasps import Gripper
from afb_dag.model.shapes import Hull
from afb_dag.simulation.grasping.calibration import calibrate
from afb_dag.simulation.grasping.hands import parallel_model
from tests.simulation.items import Stages, ball, box, codes, cupboard, joint, jug, records, rod, saved_model, tray

BRICK = [box((0.1, 0.06, 0.04))]
FROM_ABOVE = {"position_m": (0, 0, 0), "approach": (0, 0, -1), "closing": (0, 1, 0)}
BY_THE_HANDLE = {"position_m": (0.075, 0, 0.05), "approach": (0, 1, 0), "closing": (1, 0, 0)}
BY_THE_BAR = {"position_m": (0.051, 0.08, 0.2), "approach": (-1, 0, 0), "closing": (0, 1, 0)}
LONG = {"finger_length_mm": 70}
FINGERS = {"thin": {"finger_thickness_mm": 6, **LONG}, "thick": {"finger_thickness_mm": 22, **LONG}}
CUP = {"default": {"kind": "suction"}}


def declared(item, grasp, **keys):
    result = Stages(item, grasps=[grasp], **keys).grasps
    return result, result.evidence.grasps[0]


def pincer(mimic=None):
    """A gripper as an item: it points along X, closes along Z, and is open in its reference pose."""
    fingers = {name: [box((0.06, 0.02, 0.01), (0.03, 0, z))] for name, z in (("upper", 0.04), ("lower", -0.04))}
    joints = [
        joint("up", "prismatic", "palm", "upper", limits=(-0.035, 0)),
        joint("down", "prismatic", "palm", "lower", limits=(0, 0.035), mimic=mimic),
    ]
    return saved_model(records({"palm": [box((0.04, 0.04, 0.1), (-0.02, 0, 0))], **fingers}, joints=joints))


def test_the_parametric_gripper_has_its_stated_sizes():
    hand = calibrate(Gripper(), parallel_model(Gripper()))
    assert (hand.postures[0].opening_m, hand.widest_m) == pytest.approx((0, 0.085), abs=1e-9)
    assert hand.finger_m == pytest.approx((0.02, 0.008, 0.045))
    blocks = hand.posture(0.03).blocks
    assert sorted(np.abs([blocks.low[:2, 1], blocks.high[:2, 1]]).ravel()) == pytest.approx([0.015] * 2 + [0.023] * 2)


@pytest.mark.parametrize("mimic", [None, Mimic("up", -1.0)], ids=["independent", "mimic"])
def test_an_item_can_be_the_gripper(mimic):
    grippers = {"default": {"item": "pincer", "approach": (1, 0, 0), "closing": (0, 0, 1)}}
    assert calibrate(Gripper(**grippers["default"]), pincer(mimic)).widest_m == pytest.approx(0.07, abs=1e-4)
    keys = {"grippers": grippers, "linked": {"pincer": pincer(mimic)}}
    assert declared(records(BRICK), FROM_ABOVE, **keys)[1].state == "passed"
    assert declared(records([box((0.1, 0.075, 0.04))]), FROM_ABOVE, **keys)[1].state == "blocked"


def test_an_item_that_does_not_close_is_refused():
    with pytest.raises(InputError, match="no joint with limits"):
        calibrate(Gripper(item="brick"), saved_model(records(BRICK)))
    with pytest.raises(InputError, match="does not open and close"):
        calibrate(Gripper(item="pincer", approach=(1, 0, 0)), pincer())
    with pytest.raises(InputError, match="symmetrically"):
        calibrate(Gripper(item="pincer", approach=(1, 0, 0), closing=(0, 0, 1), joints="up"), pincer())


@pytest.mark.parametrize(("share", "state"), [(0.7, "passed"), (1.4, "slipped")])
def test_a_grasp_holds_what_friction_can_carry_at_two_g(share, state):
    most_kg = 2 * 0.3 * 70 / (2 * 9.81)
    result, entry = declared(records(BRICK, mass_kg=share * most_kg, friction=0.3), FROM_ABOVE)
    assert entry.state == state and entry.width_mm == 60
    assert (result.record[0].claim is not None) == (state == "passed")
    assert codes(result) == ([] if state == "passed" else [("grasp_failed", "warning")])


def test_a_grasp_far_from_the_centre_of_mass_lets_the_item_turn():
    bar = records([box((0.4, 0.03, 0.03))], mass_kg=1.0)
    assert declared(bar, FROM_ABOVE)[1].state == "passed"
    assert declared(bar, FROM_ABOVE | {"position_m": (0.18, 0, 0)})[1].state == "slipped"


def test_a_grasp_needs_something_between_the_fingers_that_is_light_enough():
    assert declared(records(BRICK), FROM_ABOVE | {"position_m": (0, 0, 0.1)})[1].state == "no_hold"
    assert "weighs" in declared(records(BRICK, mass_kg=20), FROM_ABOVE)[1].detail


def test_an_item_is_turned_over_for_a_grasp_from_below_but_the_floor_is_never_entered():
    result, entry = declared(records(BRICK), FROM_ABOVE | {"approach": (0, 0, 1)})
    assert entry.state == "passed" and result.record[0].down == pytest.approx([0, 0, 1])
    assert "floor" in declared(records([box((0.1, 0.06, 0.004))]), FROM_ABOVE)[1].detail


def test_a_handle_is_open_to_a_thin_finger_and_closed_to_a_thick_one():
    thin, thick = (declared(records(jug()), BY_THE_HANDLE, gripper=name, grippers=FINGERS)[1] for name in FINGERS)
    assert (thin.state, thin.width_mm) == ("passed", 10) and thick.state == "blocked"


def test_a_collider_that_fills_the_handle_is_an_error_that_points_at_the_opening():
    filled = records(jug(), colliders=[Hull(np.vstack([convex_points(shape) for shape in jug()]))])
    result, entry = declared(filled, BY_THE_HANDLE, gripper="thin", grippers=FINGERS)
    assert entry.state == "collider_blocks" and codes(result) == [("grasp_collider_fault", "error")]
    x, _, z = map(float, result.findings[0].place.strip("[] m").split(","))
    assert 0.05 < x < 0.07 and 0.03 < z < 0.07


def test_only_a_path_that_is_free_on_the_visual_surface_is_kept_clear():
    def regions(name):
        return Stages(records(jug()), grasps=[BY_THE_HANDLE], gripper=name, grippers=FINGERS).regions()

    points = [convex_points(volume.shape) for volume in regions("thin")["body"].keep_clear]
    assert any(((p.min(axis=0) < [0.06, 0, 0.05]) & (p.max(axis=0) > [0.06, 0, 0.05])).all() for p in points)
    assert regions("thick") == {}


def test_proposals_pinch_the_wall_of_a_tray_that_is_too_wide_to_span():
    result = Stages(records(tray()), grasps="auto").grasps
    assert result.figures["grasps_passed"] == 3 and not result.findings
    passed = [grasp for grasp in result.record if grasp.passed]
    assert all(grasp.width_m == pytest.approx(0.005, abs=1e-4) and grasp.confidence > 0.8 for grasp in passed)
    assert "evidence/grasps.png" in result.files


def test_finding_no_grasp_is_a_result_until_a_task_needs_one():
    big = records([ball(0.1)])
    assert codes(Stages(big, grasps="auto").grasps) == [("no_grasp", "info")]
    assert codes(Stages(big, tasks={"pick": {"scenarios": "grasp"}}).scenarios()) == [("task_failed", "error")]


def test_a_claim_does_not_depend_on_the_collider():
    plain, rough = records(BRICK), records(BRICK, colliders=[box((0.1, 0.0605, 0.04))])
    assert declared(plain, FROM_ABOVE)[0].record[0].claim == declared(rough, FROM_ABOVE)[0].record[0].claim


def test_proposals_keep_the_frames_and_ranks_that_approvals_of_format_1_hold():
    found = Stages(records([rod(0.02, 0.1)]), grasps="auto").grasps.record
    assert {grasp.name: grasp.claim.values["position_m"] for grasp in found[:3]} == {
        "auto_1": [2.4e-05, 2.1e-05, 0.0225],
        "auto_2": [2.4e-05, -2.8e-05, 0.0225],
        "auto_3": [-1e-05, 0.000154, 0.0225],
    }


@pytest.mark.parametrize("shapes", [BRICK, [rod(0.02, 0.1)], [box((0.15, 0.02, 0.015))]], ids=["brick", "rod", "flat"])
def test_the_three_proposals_come_from_different_sides(shapes):
    found = Stages(records(shapes), grasps="auto").grasps.record
    approaches = np.array([grasp.body_from_grasp[:3, 2] for grasp in found if grasp.passed])
    assert len(approaches) == 3
    assert (approaches @ approaches.T)[np.triu_indices(3, 1)].max() < np.cos(np.radians(30))


def test_the_claims_of_a_search_do_not_depend_on_which_proposals_pass():
    held, slippery = (Stages(records(BRICK, friction=mu), grasps="auto").grasps for mu in (0.5, 0.001))
    assert [sum(grasp.passed for grasp in result.record) for result in (held, slippery)] == [3, 0]
    assert [replace(grasp.claim, optional=True) for grasp in held.record] == [grasp.claim for grasp in slippery.record]
    assert all(grasp.in_reserve != grasp.passed and grasp.reachable == grasp.passed for grasp in held.record)
    assert len(held.record) > len(held.evidence.grasps)


@pytest.mark.parametrize(("share", "state"), [(0.4, "passed"), (1.2, "slipped")])
def test_a_suction_cup_holds_what_its_vacuum_can_carry(share, state):
    most_kg = 60e3 * np.pi * 0.015**2 / (2 * 9.81)
    item = records([box((0.2, 0.2, 0.02))], mass_kg=share * most_kg)
    assert declared(item, {"position_m": (0, 0, 0.01), "approach": (0, 0, -1)}, grippers=CUP)[1].state == state


def test_a_suction_cup_seals_on_a_face_but_not_on_a_rim():
    assert Stages(records([box((0.2, 0.2, 0.02))]), grasps="auto", grippers=CUP).grasps.figures["grasps_passed"] == 3
    rim = {"position_m": (0.0475, 0, 0.06), "approach": (0, 0, -1)}
    assert declared(records(tray()), rim, grippers=CUP)[1].state == "no_hold"


def test_pick_and_place_catches_a_runtime_in_which_the_item_slips():
    tasks = {"firm": {"scenarios": "pick_and_place"}, "oily": {"scenarios": "pick_and_place", "runtime": "oily"}}
    keys = {"runtimes": {"oily": {"friction_combination": "min"}}, "grippers": {"default": {"pad_friction": 0.005}}}
    result = Stages(records(BRICK), grasps=[FROM_ABOVE], tasks=tasks, **keys).scenarios()
    errors = {e.tasks: e.measured for e in result.evidence.scenarios if e.name == "pick_and_place"}
    assert errors[("firm",)] < 1 and errors[("oily",)] > 150
    assert result.figures["fit_for"] == "firm"


@pytest.mark.parametrize("kind", ["prismatic", "revolute"])
def test_a_drawer_or_a_door_is_opened_by_its_handle(kind):
    stages = Stages(cupboard(kind), tasks={"open": {"scenarios": "open"}})
    assert stages.scenarios().figures["task_fitness"] == "passed"
    best = stages.grasps.record[0]
    assert best.body == "front" and best.body_from_grasp[:2, 3] == pytest.approx([0.04, 0.08], abs=0.02)


@pytest.mark.parametrize(
    "fault", [{"friction": 200.0}, {"latches": [Latch("lock", "opening")]}], ids=["stuck", "latched"]
)
def test_opening_catches_a_drawer_that_does_not_come(fault):
    assert declared(cupboard(**fault), BY_THE_BAR)[1].state == "slipped"


def test_the_push_map_of_a_door_follows_the_lever_arm():
    result, _ = declared(cupboard("revolute"), BY_THE_BAR)
    (door,) = result.evidence.push_maps
    torques = np.cross(door.points_m - [0, -0.14, 0], door.normals)[:, 2]
    opens = torques < -0.1
    assert opens.sum() > 10 and (door.pushed[opens] == 0).all()
    assert door.pulled[opens] / torques[opens] == pytest.approx((door.pulled[opens] / torques[opens])[0], rel=0.05)
    assert (door.pulled[np.abs(torques) < 0.02] == 0).all()
    assert "evidence/grasps/push_map.png" in result.files
