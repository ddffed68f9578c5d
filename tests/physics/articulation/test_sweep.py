import json
import re
from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold

from afb_dag.geometry.frames import transform_points
from afb_dag.model.arrays import Mesh
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.shapes import Hull
from afb_dag.physics.articulation.linkage import Leg, Linkage
from afb_dag.physics.articulation.proof import prove_sweep
from tests.physics.articulation.furniture import (
    HINGE,
    SLIDE,
    block,
    box_solids,
    chest,
    codes,
    drawer_solids,
    jointed,
    lidded_box,
    scene_of,
    slider_crank,
)

LIMITS = JointThresholds()


def suggested(finding):
    key, value = re.search(r"`(\w+): (\[.*?\])`", finding.remedy).groups()
    return {key: tuple(json.loads(value))}


@pytest.mark.parametrize("made", [lidded_box(), chest(), chest(play=-0.4)], ids=["lid", "no play", "sloppy"])
def test_faces_that_touch_slide_or_overlap_a_little_do_not_collide(made):
    assert {finding.severity for finding in prove_sweep(*made, LIMITS).findings} <= {"info"}


@pytest.mark.parametrize("thickness", [0.0, 0.02, 5.0])
@pytest.mark.parametrize("at", [101.3, 217.77])
def test_no_plate_is_too_thin_to_stop_a_thin_slider(thickness, at):
    plate = block((at, -50, -50), (at + thickness, 50, 50))
    if not thickness:
        corners = np.array([[at, -200, -90], [at, 200, -90], [at, 0, 200]]) / 1000
        plate = Mesh(corners, np.array([[0, 1, 2]]))
    scene = scene_of(carcass=plate, drawer=block((-30, -20, 0), (0, 20, 0.05)))
    (hit,) = prove_sweep(scene, jointed(scene, slide=SLIDE), LIMITS).collisions
    assert hit.first == pytest.approx(at / 1000, abs=1e-4)
    assert hit.point_m[0] == pytest.approx(at / 1000, abs=1e-4)


def test_a_lid_meets_a_wire_at_the_angle_that_geometry_gives():
    solids = box_solids()
    wire = block((-120, -10, 160), (120, -9.9, 160.1))
    scene = scene_of(box=solids["box"] + wire, lid=solids["lid"])
    (hit,) = prove_sweep(scene, jointed(scene, hinge=HINGE), LIMITS).collisions
    assert hit.first == pytest.approx(np.pi / 4 - np.arcsin(8 / np.hypot(80, 80)), abs=np.radians(0.1))


def test_fine_triangles_do_not_hide_a_collision():
    ball = Manifold.sphere(10, 128)
    scene = scene_of(carcass=ball.scale((1.01,) * 3).translate((60, 17.1, 0)), drawer=ball)
    (hit,) = prove_sweep(scene, jointed(scene, slide=SLIDE), LIMITS).collisions
    assert hit.depth_m == pytest.approx(0.003, abs=4e-4)
    assert hit.first == pytest.approx((60 - np.sqrt(20.1**2 - 17.1**2)) / 1000, abs=5e-4)


def pinned_box(**hinge):
    solids = box_solids()
    pin = Manifold.cylinder(30, 3, quality=12).rotate((0, 90, 0)).translate((90, 70, 80))
    box = solids["box"] - block((89, 66, 76), (101, 74, 84)) + block((101, 60, 70), (125, 80, 90))
    scene = scene_of(box=box, lid=solids["lid"] + pin)
    return scene, jointed(scene, hinge=HINGE | hinge)


def test_a_pin_in_its_knuckle_is_reported_and_excuses_nothing_else():
    (remark,) = prove_sweep(*pinned_box(), LIMITS).findings
    assert (remark.code, remark.severity) == ("rest_overlap", "info")
    assert "joint_collision" in codes(prove_sweep(*pinned_box(anchor_m=(0, 0.065, 0.08)), LIMITS).findings, "error")


def test_two_equal_shapes_in_one_place_overlap_at_rest():
    scene = scene_of(carcass=Manifold.sphere(10, 64), drawer=Manifold.sphere(10, 64))
    (overlap,) = prove_sweep(scene, jointed(scene, slide=SLIDE), LIMITS).rest_overlaps
    assert overlap.depth_m == pytest.approx(0.01, rel=0.05)


@pytest.mark.parametrize(("axis", "errors"), [("-x", []), ("x", ["joint_collision"])])
def test_a_flipped_axis_fails_on_a_robot_too(axis, errors):
    scene = scene_of(base=block((-9, -9, -60), (9, 9, -40)), turret=block((-9, -9, -30), (9, 9, -9)), **box_solids())
    turning = {"type": "revolute", "anchor_m": (0, 0, 0), "axis": "z", "limits_deg": (-90, 90)}
    joints = {
        "pan": turning | {"parent": "base", "child": "turret"},
        "roll": turning | {"parent": "turret", "child": "box"},
    }
    mechanism = jointed(scene, **joints, hinge=HINGE | {"axis": axis})
    stock = replace(mechanism, joints=tuple(replace(joint, origin="source") for joint in mechanism.joints))
    assert codes(prove_sweep(scene, stock, LIMITS).findings, "error") == errors


def test_a_slider_on_a_rail_that_runs_through_it_adds_no_overlap():
    scene = scene_of(carcass=block((-50, -5, -5), (400, 5, 5)), drawer=block((-20, -20, -20), (20, 20, 20)))
    assert codes(prove_sweep(scene, jointed(scene, slide=SLIDE), LIMITS).findings) == ["rest_overlap"]


@pytest.mark.parametrize(
    ("make", "fault", "words"),
    [
        (lidded_box, {"anchor_m": (0, 0.065, 0.08)}, "hinge is probably displaced"),
        (lidded_box, {"axis": "x"}, "axis is probably flipped"),
        (chest, {"axis": "-x"}, "axis is probably flipped"),
        (lidded_box, {"anchor_m": (0, 0.045, 0.08)}, "hinge is probably displaced"),
        (lidded_box, {"limits_deg": (0, np.degrees(10))}, "degrees written as radians"),
    ],
)
def test_a_planted_fault_is_named_and_its_remedy_clears_it(make, fault, words):
    (finding,) = [f for f in prove_sweep(*make(**fault), LIMITS).findings if f.severity == "error"]
    assert finding.code == "joint_collision"
    assert words in finding.message
    assert not prove_sweep(*make(**fault | suggested(finding)), LIMITS).collisions


@pytest.mark.parametrize("limits", [{"limits_deg": (0, 270)}, {"limits_deg": (-20, 110)}])
def test_a_range_that_runs_past_where_parts_meet_is_a_warning_that_proposes_the_clear_limits(limits):
    (finding,) = prove_sweep(*lidded_box(**limits), LIMITS).findings
    assert (finding.code, finding.severity) == ("joint_collision", "warning")
    assert "range runs past" in finding.message
    assert not prove_sweep(*lidded_box(**suggested(finding)), LIMITS).findings


@pytest.mark.parametrize(
    ("height_mm", "code", "severity"), [(1200, "joint_rub", "warning"), (200, "joint_collision", "error")]
)
def test_a_rub_is_judged_against_the_items_size(height_mm, code, severity):
    """The heel of the door is 14 mm behind its hinge, and swings 14 sin 8 degrees into the side."""
    scene = scene_of(side=block((-150, -20, 0), (0, 0, height_mm)), door=block((0, -14, 0), (20, 150, height_mm)))
    hinge = {"type": "revolute", "parent": "side", "child": "door", "anchor_m": (0, 0, 0), "axis": "-z"}
    (finding,) = prove_sweep(scene, jointed(scene, hinge=hinge | {"limits_deg": (0, 8)}), LIMITS).findings
    assert (finding.code, finding.severity) == (code, severity)
    assert float(finding.actual.split()[0]) == pytest.approx(14 * np.sin(np.radians(8)), abs=0.06)


@pytest.mark.parametrize(("anchor", "gap_mm"), [((0.075, 0.08), 8.19), ((0.07, 0.085), 5.0), ((0.07, 0.075), 5.0)])
def test_a_hinge_displaced_outwards_opens_a_gap(anchor, gap_mm):
    made = lidded_box(anchor_m=(0, *anchor))
    proof = prove_sweep(*made, JointThresholds(max_gap_mm=3))
    (finding,) = [finding for finding in proof.findings if finding.code == "joint_gap"]
    assert finding.severity == "error"
    assert re.search(r"hinge may be displaced: .*5\.00 mm", finding.message)
    assert proof.gaps[0].widest_m * 1e3 == pytest.approx(gap_mm, abs=0.1)


def test_a_drawer_that_leaves_its_carcass_opens_a_gap():
    proof = prove_sweep(*chest(limits_m=(0, 0.32)), LIMITS)
    assert codes(proof.findings) == ["joint_gap"]
    assert proof.gaps[0].widest_m == pytest.approx(0.03, abs=1e-5)


@pytest.mark.parametrize(("hinge_y", "held"), [(-112, "door at 0.0 degrees"), (130, "slide at 62.5 mm")])
def test_joints_that_obstruct_each_other_are_a_warning(hinge_y, held):
    scene = scene_of(**drawer_solids(1), door=block((2, hinge_y, 0), (10, hinge_y + 220, 100)))
    door = {
        "type": "revolute",
        "parent": "carcass",
        "child": "door",
        "anchor_m": (0.002, hinge_y / 1000, 0),
        "axis": "-z",
    }
    mechanism = jointed(scene, slide=SLIDE, door=door | {"limits_deg": (0, 90 if hinge_y < 0 else 130)})
    findings = prove_sweep(scene, mechanism, LIMITS).findings
    (finding,) = [finding for finding in findings if finding.code == "joints_obstruct"]
    assert held in finding.message
    assert not codes(findings, "error")


def test_a_mimic_joint_moves_with_its_leader():
    scene = scene_of(
        carcass=block((-200, -20, -30), (200, 20, -10)),
        drawer=block((-60, -9, 0), (-50, 9, 50)),
        jaw=block((50, -9, 0), (60, 9, 50)),
    )
    follower = SLIDE | {"child": "jaw", "limits_m": (-0.07, 0), "mimic": {"joint": "slide", "multiplier": -1}}
    (hit,) = prove_sweep(
        scene, jointed(scene, slide=SLIDE | {"limits_m": (0, 0.07)}, follower=follower), LIMITS
    ).collisions
    assert hit.first == pytest.approx(0.05, abs=1e-4)


def test_a_closed_loop_follows_its_closed_form():
    linkage = Linkage(*slider_crank())
    assert linkage.drivers == ["shaft"]
    q = linkage.coordinates(Leg("shaft", np.pi), 24)
    piston = -0.03 * np.sin(q["shaft"]) + np.sqrt(0.1**2 - (0.03 * np.cos(q["shaft"])) ** 2)
    assert q["bore"] == pytest.approx(piston - piston[0], abs=1e-9)
    ends = {body: linkage.pose(Leg("shaft", np.pi), 24, body) for body in ("rod", "piston")}
    anchor = linkage.mechanism.loops[0].anchor_m
    assert transform_points(ends["rod"][7], anchor) == pytest.approx(transform_points(ends["piston"][7], anchor))


def test_a_follower_that_meets_its_limit_shortens_the_range():
    proof = prove_sweep(*slider_crank(stroke=0.01), LIMITS)
    assert "joint_range_blocked" in codes(proof.findings, "warning")
    assert np.degrees(proof.ranges["shaft"]) == pytest.approx((-18, 20), abs=2)


@pytest.mark.parametrize(("touching", "severity"), [(True, "error"), (False, "warning")])
def test_a_fat_collider_is_told_from_a_wrong_mechanism(touching, severity):
    scene, mechanism = chest(play=1, collide_with_parent=touching)
    hulls = {body.name: [Hull(body.parts[0].mesh.vertices)] for body in scene.bodies}
    (finding,) = prove_sweep(scene, mechanism, LIMITS, hulls).findings
    assert (finding.code, finding.severity) == ("fat_collider", severity)
