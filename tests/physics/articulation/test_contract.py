from dataclasses import replace

import numpy as np
import pytest

from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.contract import check_contract
from afb_dag.physics.articulation.kinematics import static_bodies, welded_groups
from tests.physics.articulation.furniture import HINGE, SLIDE, block, box_solids, codes, jointed, lidded_box, scene_of


@pytest.mark.parametrize(
    ("change", "severity", "code", "words"),
    [
        ({"limits": (1.5, 0.0)}, "error", "joint_limits_reversed", "limits_deg: [0, 85.9]"),
        ({"limits": (0.0, 110.0)}, "error", "joint_limits_in_degrees", "limits_deg: [0, 110]"),
        ({"limits": (0.0, np.radians(1.57))}, "warning", "joint_limits_in_radians", "limits_deg: [0, 90]"),
        ({"limits": (0.0, np.inf)}, "error", "joint_limits_not_finite", "continuous"),
        ({"limits": (0.0, 0.0)}, "error", "joint_limits_empty", "fixed"),
        ({"limits": (0.2, 1.0)}, "warning", "joint_rest_outside_limits", "reference pose"),
        ({"kind": "prismatic", "limits": None}, "warning", "joint_unlimited", "limits_m"),
        ({"axis": np.array([0.0, 0.0, 2.0])}, "error", "joint_rotation_not_unit", "unit length"),
        ({"child_from_joint": frame(1.1 * np.eye(3))}, "error", "joint_rotation_not_unit", "unit length"),
        ({"damping": -1.0}, "error", "joint_value_invalid", "damping of -1"),
        ({"parent": "crate"}, "error", "joint_body_missing", "crate"),
    ],
)
def test_each_breach_is_found_alone(change, severity, code, words):
    scene, mechanism = lidded_box()
    (finding,) = check_contract(
        scene, replace(mechanism, joints=(replace(mechanism.joints[0], **change),)), JointThresholds()
    )
    assert (finding.severity, finding.code) == (severity, code)
    assert words in finding.message + finding.remedy


@pytest.mark.parametrize(
    ("pose", "code", "words"),
    [
        (frame(position=(0.0, 0.0, 0.005)), "joint_anchors_apart", "5.00 mm apart"),
        (frame(rotation_about((0, 0.07, 0.08), 0.1)), "joint_frames_turned", "5.73 degrees"),
    ],
)
def test_an_origin_moved_without_its_joint_frames_is_named(pose, code, words):
    scene, mechanism = lidded_box()
    moved = replace(scene, bodies=(scene.bodies[0], replace(scene.bodies[1], item_from_body=pose)))
    (finding,) = check_contract(moved, mechanism, JointThresholds())
    assert finding.code == code
    assert words in finding.message
    assert "origin was moved" in finding.remedy


def test_a_body_that_no_joint_holds_is_an_orphan_unless_it_is_meant_to_be_loose():
    scene = scene_of(**box_solids(), knob=block((0, 0, 88), (9, 9, 99)))
    mechanism = jointed(scene, hinge=HINGE)
    assert codes(check_contract(scene, mechanism, JointThresholds()), "error") == ["joint_orphan"]
    assert not codes(check_contract(scene, mechanism, JointThresholds(loose_bodies=True)), "error")
    welded = jointed(scene, weld={"type": "fixed", "parent": "lid", "child": "knob"}, hinge=HINGE)
    assert [joint.name for joint in welded.joints] == ["hinge", "weld"]
    assert not check_contract(scene, welded, JointThresholds())


def test_welded_groups_follow_fixed_joints_and_stop_at_moving_ones():
    scene = scene_of(**{name: block((x, 0, 0), (x + 1, 1, 1)) for x, name in enumerate(["a", "b", "c", "d", "e"])})
    welds = {
        f"weld_{child}": {"type": "fixed", "parent": parent, "child": child}
        for parent, child in [("world", "a"), ("a", "b"), ("c", "d"), ("world", "e")]
    }
    mechanism = jointed(scene, slide=SLIDE | {"parent": "b", "child": "c"}, **welds)
    groups = {name: "".join(body.name for body in group) for name, group in welded_groups(scene, mechanism).items()}
    assert groups == {"a": "ab", "b": "ab", "c": "cd", "d": "cd", "e": "e"}
    assert [body.name for body in static_bodies(scene, mechanism)] == ["a", "b", "e"]
