import numpy as np
import pytest
import trimesh

from afb_dag.model.arrays import Mesh
from afb_dag.model.mass import Inertial
from afb_dag.model.settings.mass import MassLimits
from afb_dag.physics.mass.checks import admissibility, outline, outside_distance, plausibility
from afb_dag.physics.mass.inertia import combine
from tests.physics.mass.builders import SIDES, box, box_tensor, mesh_of

SURFACE = mesh_of(box())


def check_inertial(inertial, surface, place):
    impossible = admissibility(inertial, place)
    return impossible or plausibility(inertial, outline(surface), place, MassLimits(), 0.0)


def found(mass=2.0, centre=(0, 0, 0), tensor=None, surface=SURFACE):
    inertial = Inertial(mass, np.array(centre, float), box_tensor(mass) if tensor is None else np.array(tensor, float))
    return {finding.code: finding for finding in check_inertial(inertial, surface, "crate")}


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ({"mass": -1.0}, "mass_not_positive"),
        ({"mass": np.nan}, "mass_not_positive"),
        ({"centre": (np.inf, 0, 0)}, "inertia_not_finite"),
        ({"tensor": [[1, 0.1, 0], [0, 1, 0], [0, 0, 1]]}, "inertia_not_symmetric"),
        ({"tensor": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "inertia_not_positive"),
        ({"tensor": np.diag([1, 1, 9])}, "inertia_triangle"),
        ({"centre": (5, 0, 0)}, "centre_outside_hull"),
        ({"tensor": box_tensor(2.0) * 4}, "inertia_too_large"),
        ({"tensor": box_tensor(2.0)[::-1, ::-1] * 2}, "inertia_too_large"),
        ({"tensor": box_tensor(2.0) / 1000}, "inertia_too_small"),
        ({"tensor": 0.01 * np.eye(3)}, "inertia_placeholder"),
        ({"mass": 2000.0}, "density_too_high"),
        ({"mass": 100.0}, "density_unusual"),
        ({"mass": 0.001}, "density_too_low"),
    ],
)
def test_each_planted_fault_is_named(fault, code):
    assert list(found(**fault)) == [code]


def test_grams_get_the_value_in_kilograms():
    assert "write 2 kg" in found(mass=2000.0)["density_too_high"].remedy


def test_identity_is_called_a_placeholder():
    assert "placeholder" in found(tensor=np.eye(3))["inertia_too_large"].message


def test_a_cube_may_have_a_round_tensor():
    assert not found(mass=6.0, tensor=0.01 * np.eye(3), surface=mesh_of(box((0.1, 0.1, 0.1))))


def test_centre_inside_the_bounds_but_outside_the_hull():
    wedge = mesh_of(box().trim_by_plane((0, -1, -1), 0))
    assert "centre_outside_hull" in found(centre=(0, 0.08, 0.12), surface=wedge)


def test_flat_surface_is_judged_without_a_volume():
    sheet = Mesh(np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]]), np.array([[0, 1, 2], [0, 2, 3]]))
    tensor = box_tensor(1.0, [1, 1, 0])
    assert not found(1.0, (0.5, 0.5, 0), tensor, sheet)
    assert "centre_outside_hull" in found(1.0, (0.5, 0.5, 1), tensor, sheet)


def test_no_real_distribution_is_refused():
    """Even all the mass in the corners, which has the largest moments that there can be."""
    rng = np.random.default_rng(0)
    for _ in range(100):
        points = np.vstack([SURFACE.vertices, (rng.random((5, 3)) - 0.5) * SIDES])
        masses = rng.dirichlet(np.ones(len(points)))
        body = combine([Inertial(mass, point, np.zeros((3, 3))) for mass, point in zip(masses, points, strict=True)])
        assert not check_inertial(body, SURFACE, "crate")


def test_a_sliver_of_the_hull_puts_no_inner_point_outside():
    box = trimesh.creation.box((1, 1, 1))
    corners = np.array([[0.1, 0, 0.5], [0.1, 0.2, 0.5], [0.1, 0.1, 0.5 - 1e-6]])
    for sliver in ([8, 9, 10], [10, 9, 8]):
        hull = Mesh(np.vstack([box.vertices, corners]), np.vstack([box.faces, sliver]))
        assert outside_distance(np.array([0.3, 0, 0]), hull) <= 0
        assert outside_distance(np.array([0.7, 0, 0]), hull) == pytest.approx(0.2)
