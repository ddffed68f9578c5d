from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

from afb_dag.geometry.canonical import canonical
from afb_dag.geometry.intersections import piercings, self_intersections
from afb_dag.geometry.spatial import near_pairs
from afb_dag.geometry.triangles import shape_measures
from afb_dag.model.arrays import Mesh
from afb_dag.model.errors import CheckError
from tests.geometry.solids import ball, sheet, tumbled


def found(mesh):
    return self_intersections(mesh, shape_measures(mesh)[2]).tolist()


def lattice_triangles(seed, count, span):
    """Triangles on so few points that they share planes, lines and corners all the time."""
    points = np.random.default_rng(seed).integers(0, span, (3 * count, 3)).astype(float)
    mesh = canonical(Mesh(points, np.arange(3 * count).reshape(-1, 3)))
    return Mesh(mesh.vertices, mesh.faces[~shape_measures(mesh)[2]])


def meet_by_linear_programme(mesh, one, other):
    """Whether a common point gives any weight to a corner that is not shared."""
    a, b = mesh.faces[one], mesh.faces[other]
    equations = np.vstack([np.hstack([mesh.vertices[a].T, -mesh.vertices[b].T]), np.repeat(np.eye(2), 3, axis=1)])
    result = linprog(-np.r_[~np.isin(a, b), ~np.isin(b, a)].astype(float), A_eq=equations, b_eq=[0, 0, 0, 1, 1])
    return result.success and -result.fun > 1e-9


@pytest.mark.parametrize("flat", [False, True])
def test_agrees_with_a_linear_programme(flat):
    mesh = lattice_triangles(1, 26, 3 + flat)
    if flat:
        mesh = canonical(Mesh(mesh.vertices @ [[1, 0, 1], [0, 1, 2], [0, 0, 0]], mesh.faces))
        mesh = Mesh(mesh.vertices, mesh.faces[~shape_measures(mesh)[2]])
    pairs = combinations(range(len(mesh.faces)), 2)
    expected = [list(pair) for pair in pairs if meet_by_linear_programme(mesh, *pair)]
    assert len(expected) > 20
    assert found(mesh) == expected


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_and_its_filter_miss_nothing(seed):
    mesh = lattice_triangles(seed, 150, 4)
    mesh = tumbled(mesh, seed) if seed % 2 else mesh
    pairs = np.column_stack(np.triu_indices(len(mesh.faces), 1))
    contact = piercings(mesh, pairs)
    assert found(mesh) == pairs[contact.hits.any(axis=1) | contact.grazing].tolist()


@pytest.mark.parametrize("mesh", [sheet(12), tumbled(sheet(12)), canonical(ball())])
def test_neighbours_do_not_intersect(mesh):
    assert found(mesh) == []


@pytest.mark.parametrize(("height", "expected"), [(1e-150, []), (0.0, [[0, 1]]), (-1e-150, [[0, 1]])])
def test_is_exact(height, expected):
    points = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0.2, 0.2, height], [0, 0, 1], [1, 0, 1]])
    assert found(Mesh(points, np.arange(6).reshape(2, 3))) == expected


def test_a_hopeless_tangle_is_refused(monkeypatch):
    monkeypatch.setattr(near_pairs, "_MAX_PAIRS", 100)
    with pytest.raises(CheckError, match="too many"):
        found(lattice_triangles(0, 150, 9))
