import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from afb_dag.geometry.frames import frame, rotation_about, transform_points
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.model.arrays import Mesh
from afb_dag.model.errors import InputError
from afb_dag.physics.articulation.from_motion import joint_from_meshes, joint_from_poses
from tests.physics.articulation.furniture import block, drawer_solids, mesh_of

PLAIN_LID = block((0, 0, 0), (200, 140, 10))
PARTS = {
    "door": PLAIN_LID + block((170, 50, 9), (185, 90, 35)),
    "tray": drawer_solids()["drawer"].translate((290, 100, 0)),
    "plain": PLAIN_LID,
}


def scan(solid, pose, rng, noise_m=3e-4):
    """Vertices of its own, each off by the noise, and a hole where the scanner did not see."""
    mesh = mesh_of(solid.refine_to_length(rng.uniform(6, 9)))
    seen = np.linalg.norm(mesh.vertices[mesh.faces].mean(axis=1) - rng.choice(mesh.vertices), axis=1) > 0.015
    return transform_mesh(pose, Mesh(mesh.vertices + rng.normal(0, noise_m, mesh.vertices.shape), mesh.faces[seen]))


def turn(axis, anchor, angle):
    rotation = rotation_about(axis, angle)
    return frame(rotation, anchor - rotation @ anchor)


def errors(proposal, axis, anchor):
    """In degrees and millimetres."""
    tilt = np.degrees(np.arccos(np.clip(proposal.axis @ axis, -1, 1)))
    return tilt, 1e3 * np.linalg.norm(np.cross(proposal.anchor_m - anchor, axis))


def scanned_hinge(part, seed):
    rng = np.random.default_rng(seed)
    pose = frame(Rotation.random(rng=rng).as_matrix(), rng.normal(0, 0.5, 3))
    axis, anchor, angle = -pose[:3, 1], transform_points(pose, rng.uniform(-0.005, 0.005, 3)), rng.uniform(0.4, 2.0)
    before, after = scan(PARTS[part], pose, rng), scan(PARTS[part], turn(axis, anchor, angle) @ pose, rng)
    return joint_from_meshes(before, after), axis, anchor, angle


@pytest.mark.parametrize(("part", "seed"), [("door", 0), ("door", 1), ("tray", 2), ("plain", 3), ("plain", 4)])
def test_a_hinge_is_found_within_a_degree_and_a_millimetre(part, seed):
    proposal, axis, anchor, angle = scanned_hinge(part, seed)
    assert proposal.kind == "revolute"
    assert max(errors(proposal, axis, anchor)) < 1
    assert proposal.travel == pytest.approx(angle, abs=np.radians(1))
    assert 1e-4 < proposal.residual_m < 6e-4
    assert bool(proposal.alternatives) == (part == "plain")


def test_a_slide_is_found():
    rng, axis = np.random.default_rng(5), np.array([0.6, 0.0, -0.8])
    proposal = joint_from_meshes(
        scan(PARTS["tray"], np.eye(4), rng), scan(PARTS["tray"], frame(position=0.08 * axis), rng)
    )
    assert proposal.kind == "prismatic"
    assert errors(proposal, axis, proposal.anchor_m)[0] < 1
    assert proposal.travel == pytest.approx(0.08, abs=1e-3)


@pytest.mark.parametrize(
    ("motion", "code"),
    [
        (np.eye(4), "motion_too_small"),
        (turn((0, 1, 0), np.zeros(3), np.radians(1.5)), "motion_too_small"),
        (frame(position=(0, 0.03, 0)) @ turn((0, 1, 0), np.zeros(3), 1.0), "motion_not_one_joint"),
        (frame(np.diag([1.5, 1.0, 3.0])), "motion_mismatch"),
    ],
)
def test_what_cannot_be_told_is_said(motion, code):
    rng = np.random.default_rng(6)
    with pytest.raises(InputError) as caught:
        joint_from_meshes(scan(PARTS["door"], np.eye(4), rng), scan(PARTS["door"], motion, rng))
    assert caught.value.finding.code == code


def test_poses_give_the_joint_exactly_or_say_that_they_cannot():
    points, before = mesh_of(PLAIN_LID).vertices, frame(rotation_about((1, 2, 3), 1.0), (0.1, 0.2, 0.3))
    axis, anchor = np.array([0.0, 0.6, 0.8]), np.array([0.01, 0.0, 0.02])
    proposal = joint_from_poses(before, turn(axis, anchor, 2.5) @ before, points)
    assert max(errors(proposal, axis, anchor)) < 1e-5
    assert proposal.travel == pytest.approx(2.5)
    assert joint_from_poses(before, frame(position=0.1 * axis) @ before, points).axis == pytest.approx(axis)
    with pytest.raises(InputError, match="too small"):
        joint_from_poses(before, turn(axis, anchor, 0.02) @ before, points)
