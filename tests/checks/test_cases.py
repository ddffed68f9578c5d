from pathlib import Path

import pytest

import afb_dag

CASES = Path(__file__).parents[1] / "cases/check"


@pytest.mark.parametrize(
    ("file", "code", "severity", "said"),
    [
        ("small-inertia/sw_sum.urdf", "inertia_below_solid", "warning", "19.1 times smaller"),
        ("triangle-collider/trimesh_body.usda", "collider_triangle_mesh", "error", "cup"),
        ("turned-collider/ell.xml", "collider_misplaced", "error", "90°"),
    ],
)
def test_a_model_that_looks_sound_is_caught(file, code, severity, said):
    (finding,) = [each for each in afb_dag.check(CASES / file).findings if each.code == code]
    assert (finding.severity, said in finding.message) == (severity, True)
