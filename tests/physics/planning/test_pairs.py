from dataclasses import replace

import mujoco
import numpy as np
import pytest
from manifold3d import Manifold

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.physics.planning.pairs import disabled_pairs
from tests.physics.articulation.built import model_of, single_hulls
from tests.physics.articulation.furniture import block, jointed, scene_of


def disabled(scene, mechanism):
    return disabled_pairs(scene, mechanism, {name: one.shapes for name, one in single_hulls(scene).items()})


def hinge(parent, child, anchor_mm, axis, limits):
    keys = {"type": "revolute", "parent": parent, "child": child, "axis": axis, "limits_deg": limits}
    return keys | {"anchor_m": tuple(np.divide(anchor_mm, 1000))}


def random_tree(seed):
    """Six blocks, each on a hinge or a slide at the end of one of the two before it."""
    random = np.random.default_rng(seed)
    ends = [np.zeros(3)]
    solids = {"b0": block((-30, -30, -30), (30, 30, 0))}
    joints = {}
    for index in range(1, 6):
        parent = max(index - int(random.integers(1, 3)), 0)
        ends.append(ends[parent] + random.uniform(-90, 90, 3))
        solids[f"b{index}"] = block(ends[-1] - 15, ends[-1] + 15)
        limits = (-random.uniform(10, 150), random.uniform(10, 150))
        keys = hinge(f"b{parent}", f"b{index}", ends[parent], tuple(random.normal(size=3)), limits)
        slide = {"type": "prismatic", "limits_deg": None, "limits_m": tuple(np.divide(limits, 2000))}
        joints[f"j{index}"] = keys | slide if index == 3 else keys
    scene = scene_of(**solids)
    return scene, jointed(scene, "fixed", **joints)


def test_no_pair_that_is_said_never_to_meet_does_in_dense_sampling():
    proven = unmet = 0
    for seed in range(6):
        scene, mechanism = random_tree(seed)
        model = load_spec(model_of(scene, mechanism)).compile()
        data = mujoco.MjData(model)
        met = set()
        for pose in np.random.default_rng(0).uniform(*model.jnt_range.T, (15_000, model.nq)):
            data.qpos[:] = pose
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            met |= {frozenset(model.body(body).name for body in pair) for pair in model.geom_bodyid[data.contact.geom]}
        never = {frozenset(pair) for pair, reason in disabled(scene, mechanism).items() if reason == "Never"}
        assert not never & met
        proven += len(never)
        unmet += 10 - len(met)
    assert 0.8 * unmet <= proven <= unmet < 55


@pytest.mark.parametrize(("beyond_mm", "reason"), [(-0.5, None), (4, "Never")])
def test_a_pair_that_meets_only_when_fully_stretched_is_kept(beyond_mm, reason):
    """The tip's farthest corner is 200 mm from the shoulder in one pose only, which sampling would hardly find."""
    tip = Manifold.hull_points([(200, 0, 0), (180, -5, -5), (180, 5, -5), (180, 0, 5)])
    wall = block((200 + beyond_mm, -300, -50), (220, 300, 50))
    scene = scene_of(wall=wall, upper=block((0, -5, -5), (90, 5, 5)), tip=tip)
    joints = {
        "a": hinge("wall", "upper", (0, 0, 0), "z", (-70, 130)),
        "b": hinge("upper", "tip", (100, 0, 0), "z", (-30, 140)),
    }
    assert disabled(scene, jointed(scene, **joints)).get(("wall", "tip")) == reason


@pytest.mark.parametrize(("offset_mm", "reason"), [(0, "Always"), (40, None)])
def test_bodies_always_touch_only_if_no_pose_parts_them(offset_mm, reason):
    scene = scene_of(
        hip=block((-20,) * 3, (20,) * 3), yoke=block((0, 0, 90), (5, 5, 95)), leg=block((-9, -9, -99), (9, 9, 9))
    )
    joints = {
        "a": hinge("hip", "yoke", (0, 0, -offset_mm), "x", (-90, 90)),
        "b": hinge("yoke", "leg", (0, 0, 0), "y", (-90, 90)),
    }
    mechanism = replace(jointed(scene, **joints), filtered_pairs=(("hip", "leg"),))
    assert disabled(scene, mechanism).get(("hip", "leg")) == reason


def test_a_body_that_stays_buried_in_another_is_not_said_never_to_meet():
    scene = scene_of(
        hip=block((-90,) * 3, (90,) * 3), yoke=block((0, 0, 100), (5, 5, 105)), leg=block((0,) * 3, (9,) * 3)
    )
    joints = {
        "a": hinge("hip", "yoke", (0, 0, 0), "x", (-90, 90)),
        "b": hinge("yoke", "leg", (0, 0, 0), "y", (-90, 90)),
    }
    assert disabled(scene, jointed(scene, **joints))["hip", "leg"] == "Always"
