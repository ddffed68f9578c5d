import numpy as np
import pytest
from scipy.optimize import minimize

from afb_dag.geometry.spatial.passing import passing_gaps
from afb_dag.geometry.spatial.tree import triangle_tree


def gap_by_optimiser(rising, still, lift):
    def apart(weights):
        return weights[3:] @ still - weights[:3] @ rising

    constraints = [
        {"type": "eq", "fun": lambda weights: weights.reshape(2, 3).sum(axis=1) - 1},
        {"type": "ineq", "fun": lambda weights: apart(weights)[2] - lift},
    ]
    result = minimize(
        lambda weights: (apart(weights)[:2] ** 2).sum(),
        np.full(6, 1 / 3),
        bounds=[(0, 1)] * 6,
        constraints=constraints,
        tol=1e-14,
    )
    return np.sqrt(result.fun)


@pytest.mark.parametrize("upright", [False, True])
def test_the_gap_is_that_of_a_general_optimiser(upright):
    random = np.random.default_rng(0)
    kinds = set()
    for _ in range(60):
        rising, still = random.normal(size=(2, 3, 3))
        if upright:
            rising[1, :2] = rising[0, :2]
            still[1, :2] = still[0, :2]
        gap = passing_gaps(rising[None], triangle_tree(still[None]), 0.3, 100.0, True)[0][0]
        is_above = rising[:, 2].min() + 0.3 > still[:, 2].max()
        assert gap == (np.inf if is_above else pytest.approx(gap_by_optimiser(rising, still, 0.3), abs=1e-5))
        kinds.add("above" if is_above else "beside" if gap else "through")
    assert kinds == {"above", "beside", "through"}
