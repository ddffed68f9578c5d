import math

import pytest

from afb_dag.model.measure import Measure
from afb_dag.model.plain import to_plain


@pytest.mark.parametrize(
    ("relation", "passing", "failing", "allowed"),
    [
        ("within", (8, 12), (7.9, 12.1), "10 ± 2"),
        ("at_most", (-5, 2), (2.1,), "at most 2"),
        ("at_least", (2, 50), (1.9,), "at least 2"),
    ],
)
def test_a_limit_holds_up_to_its_edge_and_never_for_nan(relation, passing, failing, allowed):
    assert all(Measure("gap_mm", value, 10, 2, relation).passed for value in passing)
    assert not any(Measure("gap_mm", value, 10, 2, relation).passed for value in (*failing, math.nan))
    assert Measure("gap_mm", 0, 10, 2, relation).finding("code", "error", "Message.", "Remedy.").expected == allowed


def test_the_evidence_names_a_relation_only_where_the_limit_is_no_tolerance():
    assert to_plain(Measure("gap_mm", 1, 0, 2)) == {"quantity": "gap_mm", "measured": 1, "predicted": 0, "limit": 2}
    assert to_plain(Measure("gap_mm", 1, None, 2, "at_most"))["relation"] == "at_most"
