import numpy as np
import pytest
from manifold3d import Manifold

from afb_dag.geometry.distance import MeshQueries
from afb_dag.model.solids import Solid
from afb_dag.physics.mass.integrate import enclosed
from afb_dag.physics.mass.volumes import contents, shell
from tests.physics.mass.builders import SIDES, box, box_tensor, cup, mesh_of

SAME = np.eye(4)


def solid(manifold):
    return Solid(mesh_of(manifold))


@pytest.mark.parametrize("refinement", [1, 3])
def test_box_shell_is_the_outer_less_the_inner_box(refinement):
    inner = SIDES - 0.004
    found = shell(solid(box().refine(refinement)), SAME, 0.002)
    assert found.mass_kg == pytest.approx(SIDES.prod() - inner.prod(), rel=1e-9)
    assert found.inertia_kg_m2 == pytest.approx(box_tensor(SIDES.prod()) - box_tensor(inner.prod(), inner), abs=1e-15)


def test_can_shell_is_the_outer_less_the_inner_prism():
    inner_radius = 0.04 - 0.001 / np.cos(np.pi / 48)
    can = Manifold.cylinder(0.1, 0.04, quality=48, center=True)
    expected = enclosed(mesh_of(can - Manifold.cylinder(0.098, inner_radius, quality=48, center=True)))
    assert shell(solid(can), SAME, 0.001).inertia_kg_m2 == pytest.approx(expected.inertia_kg_m2, rel=1e-9, abs=1e-18)


@pytest.mark.parametrize("shape", [box(), cup()])
def test_wall_thicker_than_the_solid_leaves_it_full(shape):
    assert shell(solid(shape), SAME, 0.2).mass_kg == pytest.approx(shape.volume(), rel=1e-3)


def test_concave_shell_agrees_with_counting_points_near_the_surface():
    shape = Manifold.sphere(0.05, 32) + Manifold.sphere(0.03, 32).translate((0.06, 0, 0))
    mesh, found = mesh_of(shape), shell(solid(shape), SAME, 0.005)
    low, high = np.reshape(shape.bounding_box(), (2, 3))
    points, queries = np.random.default_rng(0).uniform(low, high, (60000, 3)), MeshQueries(mesh)
    inside = points[queries.contains(points)]
    wall = inside[queries.distance(inside) < 0.005]
    assert found.mass_kg == pytest.approx(len(wall) / len(points) * (high - low).prod(), rel=0.04)
    assert found.centre_m == pytest.approx(wall.mean(axis=0), abs=1.5e-3)


def test_contents_fill_the_cavity_and_not_the_handle():
    handle = box((0.06, 0.01, 0.06), (0.075, 0, 0.05)) - box((0.04, 0.02, 0.04), (0.075, 0, 0.05))
    found = contents(solid(cup() + handle), SAME, 0.06, None)
    sides = np.array([0.08, 0.08, 0.05])
    assert found.centre_m == pytest.approx([0, 0, 0.035], abs=1e-12)
    assert found.inertia_kg_m2 == pytest.approx(box_tensor(sides.prod(), sides), abs=1e-18)


@pytest.mark.parametrize("level_m", [-1.0, 0.005, 0.11])
def test_nothing_is_held_below_the_floor_or_above_the_rim(level_m):
    assert contents(solid(cup()), SAME, level_m, None) is None


def test_leaking_cup_holds_nothing():
    assert contents(solid(cup() - box((0.01, 0.01, 0.1))), SAME, 0.05, None) is None


def test_closed_scan_holds_its_contents_inside_the_wall():
    assert contents(solid(box()), SAME, 0.0, 0.01).mass_kg == pytest.approx(0.08 * 0.18 * 0.14, rel=1e-9)


def test_sealed_bottle_holds_its_contents_in_the_void():
    assert contents(solid(box() - box(SIDES / 2)), SAME, 1.0, None).mass_kg == pytest.approx(SIDES.prod() / 8)
