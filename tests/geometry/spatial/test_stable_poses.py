import numpy as np
import pytest
from scipy.spatial import HalfspaceIntersection

from afb_dag.geometry.convex import convex_points
from afb_dag.geometry.frames import frame, rotation_from_quaternion, transform_points
from afb_dag.geometry.spatial.stable_poses import DOWN, Resting
from tests.simulation.items import ball, box, rod


def resting(shape, centre=(0, 0, 0)):
    return Resting(convex_points(shape), np.array(centre, float))


def test_each_side_of_a_box_has_the_chance_of_its_solid_angle():
    sides = np.array([0.1, 0.06, 0.04])
    poses = resting(box(sides)).poses
    assert len(poses) == 6
    for pose in poses:
        a, b = np.delete(sides, np.abs(pose.down).argmax())
        d = 2 * pose.height_m
        angle = 4 * np.arcsin(a * b / np.sqrt((a**2 + d**2) * (b**2 + d**2)))
        assert pose.probability == pytest.approx(angle / (4 * np.pi))


def test_a_face_that_does_not_hold_the_centre_passes_its_chance_on():
    leaning = convex_points(box((0.02, 0.1, 0.2))) @ np.array([[1, 0, 0], [0, 1, 0], [0.5, 0, 1]])
    poses = Resting(leaning, np.zeros(3)).poses
    assert len(poses) == 4
    assert all(abs(pose.down[2]) < 0.9 for pose in poses)
    assert sum(pose.probability for pose in poses) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(8))
def test_every_pose_touches_the_floor_and_is_a_local_minimum_of_height(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(14, 3)) * rng.uniform(0.2, 1, 3) + rng.normal(size=3) * 100
    centre = points.mean(axis=0)
    for pose in Resting(points, centre).poses:
        assert transform_points(pose.world_from_item, points)[:, 2].min() == pytest.approx(0, abs=1e-9)
        assert transform_points(pose.world_from_item, centre) == pytest.approx([0, 0, pose.height_m], abs=1e-9)
        assert (pose.heights(np.array([1e-5])) >= pose.height_m - 1e-9).all()


def test_chances_do_not_depend_on_the_frame():
    points, moved = convex_points(box((0.1, 0.06, 0.04))), frame(rotation_from_quaternion([1, 2, 3, 4]), (5, 6, 7))
    here, there = Resting(points, np.zeros(3)), Resting(transform_points(moved, points), moved[:3, 3])
    assert [pose.probability for pose in there.poses] == pytest.approx([pose.probability for pose in here.poses])


def test_a_box_tips_over_its_nearest_edge():
    pose = resting(box((0.04, 0.06, 0.2))).home
    assert pose.down == pytest.approx(DOWN)
    assert abs(pose.weakest[0][0]) == pytest.approx(1)
    assert pose.tipping_tangent == pytest.approx(0.04 / 0.2, rel=0.01)


def test_a_pen_is_laid_down_and_a_ball_is_not_firm():
    assert resting(rod(0.004, 0.15)).home.down[2] == pytest.approx(0, abs=1e-6)
    assert not resting(ball(0.03)).home.firm


def test_a_sheet_with_no_thickness_lies_flat():
    sheet = np.array([[0, 0, 0], [0, 1, 0], [0, 0, 1.0]])
    assert abs(Resting(sheet, sheet.mean(axis=0)).home.down[0]) == pytest.approx(1)


def test_a_body_comes_to_rest_with_its_centre_over_its_base():
    angles = np.radians([0, 40, 60, 120, 200, 280])
    heights = np.array([1.0, 0.7, 0.8, 1.0, 1.0, 1.0])
    sides = np.column_stack([np.sin(angles), 0 * angles, -np.cos(angles), -heights])
    ends = np.array([[0, 1, 0, -3.0], [0, -1, 0, -3.0]])
    corners = HalfspaceIntersection(np.vstack([sides, ends]), np.zeros(3)).intersections
    pose = Resting(corners, np.zeros(3)).upright
    assert pose.down == pytest.approx(sides[1, :3])
    assert np.linalg.solve(pose.base_m.T, pose.height_m * pose.down).min() >= -1e-9
