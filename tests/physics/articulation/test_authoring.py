from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from afb_dag.geometry.frames import frame, transform_points
from afb_dag.model.errors import AfbError
from afb_dag.model.joints import Drive
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.assembly import with_base, with_free_followers
from afb_dag.physics.articulation.contract import check_contract
from afb_dag.physics.articulation.kinematics import body_poses, joint_frames, joint_line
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
)


@pytest.mark.parametrize("seed", range(5))
def test_an_anchor_and_axis_in_the_item_frame_give_that_motion_wherever_the_bodies_origins_are(seed):
    rng = np.random.default_rng(seed)
    scene = scene_of(**box_solids())
    poses = [frame(Rotation.random(rng=rng).as_matrix(), rng.normal(size=3)) for _ in scene.bodies]
    scene = replace(scene, bodies=tuple(replace(b, item_from_body=p) for b, p in zip(scene.bodies, poses, strict=True)))
    anchor, axis, point = rng.normal(size=(3, 3))
    mechanism = jointed(scene, hinge=HINGE | {"anchor_m": tuple(anchor), "axis": tuple(axis)})
    moved = body_poses(scene, mechanism, {"hinge": 0.7})["lid"] @ np.linalg.inv(poses[1])
    expected = anchor + Rotation.from_rotvec(0.7 * axis / np.linalg.norm(axis)).apply(point - anchor)
    assert transform_points(moved, point) == pytest.approx(expected)
    assert not check_contract(scene, mechanism, JointThresholds())


def test_points_and_travel_follow_the_items_scale_and_origin():
    scene = replace(scene_of(**drawer_solids()), item_from_authored=frame(np.diag([2.0, 3.0, 1.0]), (0, 0, 1)))
    (joint,) = jointed(scene, slide=SLIDE | {"axis": (3, 0, 4), "anchor_m": (1, 1, 1), "friction_n": 2}).joints
    anchor, axis = joint_line(scene, joint)
    assert anchor == pytest.approx([2, 3, 2])
    assert axis * joint.limits[1] == pytest.approx([0.3, 0, 0.2])
    assert joint.friction == 2


def test_degrees_become_radians_and_gains_stay_per_radian():
    drive = {"stiffness_nm_rad": 3, "damping_nm_s_rad": 0.2, "target_deg": 90, "max_torque_nm": 5}
    (joint,) = lidded_box(drive=drive)[1].joints
    assert joint.limits == pytest.approx((0, np.radians(110)))
    assert joint.drive == Drive(3, 0.2, np.pi / 2, max_force=5)


def test_an_override_changes_only_what_it_names():
    scene, source = lidded_box(friction_nm=0.3, drive={"stiffness_nm_rad": 3, "damping_nm_s_rad": 1})
    scene = replace(scene, mechanism=source)
    (joint,) = jointed(scene, hinge={"limits_deg": (0, 45), "drive": {"stiffness_nm_rad": 7}}).joints
    assert (joint.friction, joint.drive, joint.origin) == (0.3, Drive(7, 1), "overridden")
    assert joint.parent_from_joint is source.joints[0].parent_from_joint
    (joint,) = jointed(scene, hinge={"type": "continuous", "drive": "none"}).joints
    assert (joint.limits, joint.drive) == (None, None)


@pytest.mark.parametrize(
    ("keys", "code", "words"),
    [
        ({"child": "lidd"}, "unknown_body", "Did you mean `lid`?"),
        ({"limits_deg": None}, "joint_incomplete", "continuous"),
        ({"anchor_m": None}, "joint_incomplete", "anchor_m"),
        ({"axis": (0, 0, 0)}, "joint_incomplete", "zero"),
        ({"limits_deg": None, "limits_m": (0, 1)}, "joint_key_mismatch", "limits_deg"),
        ({"drive": {"mode": "acceleration", "stiffness_nm_rad": 1}}, "joint_key_mismatch", "stiffness_per_s2"),
        ({"drive": {"target_deg": 10}}, "joint_incomplete", "stiffness"),
        ({"child": "box"}, "joint_same_body", "itself"),
        ({"mimic": {"joint": "hinge"}}, "joint_mimic_invalid", "in turn"),
        ({"latches": {"clasp": {"joint": "hing"}}}, "unknown_joint", "hinge"),
        ({"latches": {"clasp": {"joint": "hinge", "position_deg": 120}}}, "latch_invalid", "outside"),
        ({"latches": {"a": {"joint": "hinge"}, "b": {"joint": "hinge"}}}, "latch_invalid", "Two engaged"),
    ],
)
def test_a_slip_in_the_keys_is_named(keys, code, words):
    with pytest.raises(AfbError) as caught:
        lidded_box(**keys)
    assert caught.value.finding.code == code
    assert words in str(caught.value)


def test_joints_that_are_no_tree_are_refused():
    scene = scene_of(**box_solids())
    for second in (HINGE, HINGE | {"parent": "lid", "child": "box"}):
        with pytest.raises(AfbError, match="do not form a tree"):
            jointed(scene, a=HINGE, b=second)


def test_a_latch_out_of_scope_makes_no_constraint():
    latches = {"clasp": {"joint": "hinge", "position_deg": 90}, "lock": {"joint": "hinge", "out_of_scope": True}}
    (latch,) = lidded_box(latches=latches)[1].latches
    assert (latch.name, latch.position) == ("clasp", pytest.approx(np.pi / 2))


def test_a_base_can_be_fixed_and_freed_without_moving_anything():
    scene, fixed = chest(base="fixed", parent="world")
    assert [(joint.parent, joint.child) for joint in fixed.joints] == [(None, "drawer"), (None, "carcass")]
    (slide,) = with_base(scene, fixed, "floating").joints
    assert slide.parent == "carcass"
    assert np.allclose(*joint_frames(scene, slide))
    with pytest.raises(AfbError, match="cannot float"):
        chest(base="floating", parent="world")


def test_limits_that_contradict_a_mimic_are_replaced_and_narrower_ones_are_kept():
    scene = scene_of(**box_solids(), flap=block((0, 0, 200), (9, 9, 209)))
    follower = HINGE | {"child": "flap", "limits_deg": (0, 50)}
    for multiplier, limits, expected in ((-1, (-110, 0), ["mimic_limits_replaced"]), (1, (0, 50), [])):
        mimic = {"mimic": {"joint": "hinge", "multiplier": multiplier}}
        mechanism, findings = with_free_followers(jointed(scene, hinge=HINGE, follower=follower | mimic))
        assert np.degrees(mechanism.joints[1].limits) == pytest.approx(limits)
        assert codes(findings) == expected
