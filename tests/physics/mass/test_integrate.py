import numpy as np
import pytest
import trimesh
from manifold3d import Manifold

from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.model.arrays import Mesh
from afb_dag.physics.mass.inertia import combine, principal_axes, transform_inertial, with_mass
from afb_dag.physics.mass.integrate import enclosed, lamina
from tests.physics.mass.builders import SIDES, box, box_tensor, cup, mesh_of


@pytest.mark.parametrize("distance_m", [0.0, 1e3, 1e5])
def test_turned_box_agrees_with_its_closed_form_far_from_the_origin(distance_m):
    turn, centre = rotation_from_quaternion([1, 2, 3, 4]), distance_m * np.array([1.0, -0.7, 0.3])
    found = enclosed(transform_mesh(frame(turn, centre), mesh_of(box())))
    expected = turn @ box_tensor(SIDES.prod()) @ turn.T
    assert found.mass_kg == pytest.approx(SIDES.prod(), rel=1e-9)
    assert found.centre_m == pytest.approx(centre, abs=1e-9 * SIDES.max())
    assert found.inertia_kg_m2 == pytest.approx(expected, abs=1e-9 * expected.max())


def test_tetrahedron_has_its_products_of_inertia():
    found = enclosed(Mesh(np.vstack([np.zeros(3), np.eye(3)]), np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])))
    assert found.centre_m == pytest.approx([0.25] * 3, rel=1e-12)
    assert found.inertia_kg_m2 == pytest.approx((np.ones((3, 3)) + 5 * np.eye(3)) / 480, rel=1e-12)


def test_prism_agrees_with_the_regular_polygon():
    sides, radius, height = 7, 0.05, 0.2
    found = enclosed(mesh_of(Manifold.cylinder(height, radius, quality=sides)))
    volume = height * sides / 2 * radius**2 * np.sin(2 * np.pi / sides)
    assert found.mass_kg == pytest.approx(volume, rel=1e-12)
    assert found.inertia_kg_m2[2, 2] == pytest.approx(
        volume * radius**2 * (2 + np.cos(2 * np.pi / sides)) / 6, rel=1e-12
    )


def test_sealed_cavity_is_subtracted():
    found = enclosed(mesh_of(box() - box(SIDES / 2)))
    assert found.inertia_kg_m2 == pytest.approx(box_tensor(SIDES.prod()) * (1 - 1 / 32), rel=1e-12, abs=1e-20)


def test_cube_surface_has_five_eighteenths():
    found = lamina(mesh_of(box((2, 2, 2), (5, 0, 0))))
    assert found.mass_kg == pytest.approx(24)
    assert found.inertia_kg_m2 == pytest.approx(np.eye(3) * 24 * 4 * 5 / 18)


@pytest.mark.parametrize("seed", range(10))
def test_random_solids_agree_with_trimesh_and_with_affine_maps(seed):
    rng = np.random.default_rng(seed)
    mesh = mesh_of(Manifold.hull_points(rng.normal(size=(30, 3))) - box((1, 1, 9)))
    found, other = enclosed(mesh), trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    assert found.inertia_kg_m2 == pytest.approx(other.moment_inertia, abs=1e-9)
    affine = frame(rng.normal(size=(3, 3)), rng.normal(size=3))
    again = enclosed(transform_mesh(affine, mesh))
    carried = with_mass(transform_inertial(affine, found), again.mass_kg)
    assert carried.centre_m == pytest.approx(again.centre_m, abs=1e-9)
    assert carried.inertia_kg_m2 == pytest.approx(again.inertia_kg_m2, rel=1e-9, abs=1e-9)


def test_halves_combine_into_the_whole():
    halves = [enclosed(mesh_of(half)) for half in cup().split_by_plane((1, 2, 3), 0.04)]
    whole, joined = enclosed(mesh_of(cup())), combine(halves)
    assert joined.centre_m == pytest.approx(whole.centre_m, abs=1e-14)
    assert joined.inertia_kg_m2 == pytest.approx(whole.inertia_kg_m2, abs=1e-18)


def test_principal_axes_are_right_handed_and_rebuild_the_tensor():
    rng = np.random.default_rng(0)
    for _ in range(100):
        turn = rotation_from_quaternion(rng.normal(size=4))
        tensor = turn @ np.diag(rng.choice([1.0, 1.5, 2.0], 3)) @ turn.T
        moments, axes = principal_axes(tensor)
        assert np.linalg.det(axes) == pytest.approx(1)
        assert axes @ np.diag(moments) @ axes.T == pytest.approx(tensor, abs=1e-11)
