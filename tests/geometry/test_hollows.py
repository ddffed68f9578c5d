"""Which open surfaces are vessels, and which solids hide a void."""

import numpy as np
import pytest
import trimesh

from afb_dag.geometry.meshes import concatenate
from afb_dag.geometry.repair.solidify import repair
from afb_dag.geometry.repair.voids import void_share
from afb_dag.model.arrays import Mesh


def box_without(direction, size=(0.3, 0.2, 0.15)):
    box = trimesh.creation.box(size)
    return Mesh(np.array(box.vertices), np.array(box.faces[box.face_normals @ direction < 0.5]))


def filled_share(mesh):
    return repair(mesh).after.volume_m3 / np.ptp(mesh.vertices, axis=0).prod()


def loose_panels(mesh, overlap, rng):
    """Each side by itself, a little too large, and with some of them wound the other way or both ways."""
    normals = trimesh.Trimesh(mesh.vertices, mesh.faces).face_normals
    panels = []
    for normal in np.unique(normals.round(), axis=0):
        faces = mesh.faces[normals @ normal > 0.5]
        faces = [faces, faces[:, ::-1], np.vstack([faces, faces[:, ::-1]])][rng.integers(3) if rng else 0]
        panels.append(Mesh(mesh.vertices * (1 + overlap * (1 - np.abs(normal))), faces))
    return concatenate(panels)


@pytest.mark.parametrize("direction", [(0, 0, 1), (1, 0, 0), (0, -1, 0)])
@pytest.mark.parametrize("size", [(0.3, 0.2, 0.15), (0.2, 0.25, 0.5)])
def test_a_bin_or_a_cupboard_of_one_sheet_is_hollow(direction, size):
    assert filled_share(box_without(direction, size)) < 0.12


@pytest.mark.parametrize("seed", [None, 0, 1, 2])
def test_a_cupboard_of_loose_panels_is_hollow(seed):
    rng = None if seed is None else np.random.default_rng(seed)
    assert filled_share(loose_panels(box_without((1, 0, 0), (0.5, 0.8, 0.9)), 0.02, rng)) < 0.12


def test_a_missing_floor_or_triangle_or_the_end_of_a_bar_is_filled():
    box = trimesh.creation.box((0.3, 0.2, 0.15))
    torn = Mesh(np.array(box.vertices), np.delete(box.faces, np.argmax(box.face_normals[:, 2]), axis=0))
    for mesh in (box_without((0, 0, -1)), torn, box_without((0, 0, 1), (0.03, 0.03, 0.7))):
        assert filled_share(mesh) == pytest.approx(1)


def revolved(profile):
    solid = trimesh.creation.revolve(np.array(profile), sections=32)
    return Mesh(np.array(solid.vertices), np.array(solid.faces))


def bottle(neck):
    return revolved([(0, 0), (40, 0), (40, 200), (neck, 200), (neck, 198), (38, 198), (38, 2), (0, 2)])


def test_a_pinhole_hides_a_void_and_a_neck_does_not():
    assert void_share(bottle(1)) == pytest.approx(38**2 * 196 / (40**2 * 200), abs=0.005)
    assert void_share(bottle(10)) == 0
