import io

import numpy as np
import pytest
import trimesh

from afb_dag.geometry import shading
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.encoding import obj_bytes, stl_bytes
from afb_dag.model.scene import Part
from afb_dag.model.shapes import Primitive
from tests.formats.write.items import box


def test_a_box_is_shaded_flat_and_a_ball_smooth():
    cube, ball = convex_mesh(box()), convex_mesh(Primitive("sphere", (1.0,), np.eye(4)))
    assert set(np.abs(shading.corner_normals(Part("cube", cube))).ravel()) == {0, 1}
    assert shading.corner_normals(Part("ball", ball)) == pytest.approx(ball.vertices[ball.faces], abs=0.04)


@pytest.mark.parametrize("factor", [shading._HASH_FACTOR, np.uint64(0)], ids=["as it is", "every hash collides"])
def test_indexing_loses_no_row(monkeypatch, factor):
    monkeypatch.setattr(shading, "_HASH_FACTOR", factor)
    rows = np.random.default_rng(0).integers(-3, 4, (2000, 3)).astype(np.float32)
    values, indices = shading.indexed(rows)
    assert np.array_equal(values[indices], rows)
    assert not factor or len(values) == len(np.unique(rows, axis=0))


@pytest.mark.parametrize("kind", ["obj", "stl"])
def test_another_library_reads_our_mesh_files(kind):
    mesh = convex_mesh(box())
    content = stl_bytes(mesh) if kind == "stl" else obj_bytes(mesh, shading.corner_normals(Part("cube", mesh)), None)
    assert trimesh.load_mesh(io.BytesIO(content), kind).volume == pytest.approx(0.1 * 0.06 * 0.04, rel=1e-6)
