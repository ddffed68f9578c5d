import numpy as np
import pytest
from manifold3d import Manifold
from scipy.spatial.distance import cdist

from afb_dag.geometry.meshes import sample_surface
from afb_dag.model.errors import InputError
from afb_dag.physics.planning.spheres import as_spheres, enclosing_spheres, uncovered_m
from tests.physics.articulation.furniture import block, mesh_of

SURFACES = {
    "bar": mesh_of(block((0, 0, 0), (300, 30, 30))),
    "bracket": mesh_of(block((0, 0, 0), (100, 40, 80)) - block((2, -1, 2), (101, 41, 81))),
    "ball": mesh_of(Manifold.sphere(30, 32)),
}


def arrays(spheres):
    return np.array([one.body_from_shape[:3, 3] for one in spheres]), np.array([one.size_m[0] for one in spheres])


@pytest.mark.parametrize("count", [3, 30])
def test_the_spheres_hold_every_point_of_the_surface(count):
    spheres = enclosing_spheres(SURFACES, count)
    assert sum(map(len, spheres.values())) <= count
    for name, surface in SURFACES.items():
        centres, radii = arrays(spheres[name])
        points = np.vstack([surface.vertices, sample_surface(surface, 20_000)[0]])
        assert (cdist(points, centres) - radii).min(axis=1).max() < 0
    assert arrays(spheres["ball"])[1] == pytest.approx([0.03], rel=0.03)


def test_a_bar_gets_spheres_near_the_best_row():
    radii = arrays(enclosing_spheres({"bar": SURFACES["bar"]}, 10)["bar"])[1]
    assert radii.max() < 1.2 * 0.015 * np.sqrt(3)


def test_the_proof_finds_a_corner_that_sticks_out():
    found, bound = uncovered_m(mesh_of(block((-10,) * 3, (10,) * 3)), as_spheres(np.zeros((1, 3)), np.array([0.015])))
    assert found == pytest.approx(0.01 * np.sqrt(3) - 0.015, abs=2e-4)
    assert bound >= 0.01 * np.sqrt(3) - 0.015


def test_fewer_spheres_than_bodies_are_refused():
    with pytest.raises(InputError, match="2 spheres cannot enclose 3 bodies"):
        enclosing_spheres(SURFACES, 2)
