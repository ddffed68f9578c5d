import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.render.drawing import (
    BACKGROUND,
    BLUE,
    RED,
    Marks,
    Painted,
    fit_camera,
    heat,
    png,
    render,
    side_by_side,
)
from afb_dag.geometry.render.raster import rasterise
from afb_dag.model.arrays import Mesh
from tests.geometry.solids import ball, box, join, sheet, torus, tumbled


def test_the_z_buffer_agrees_with_rays():
    mesh, size = tumbled(join(torus(), ball())), 48
    camera = fit_camera(mesh.vertices)
    faces, depth = rasterise(camera.project(mesh.vertices, size), mesh.faces, size)
    rows, columns = np.indices((size, size)).reshape(2, -1) + 0.5
    origins = camera.unproject(np.column_stack([columns, rows, np.full(size * size, -100)]), size)
    lengths, hit = MeshQueries(mesh).first_hit(origins, camera.axes[2])
    assert (hit >= 0).sum() > 500
    np.testing.assert_array_equal(faces.ravel(), hit)
    np.testing.assert_allclose(depth.ravel(), lengths * size / camera.width - 100, atol=1e-4)


def test_shared_edges_through_pixel_centres_leave_no_gap():
    grid = sheet(4)
    faces, _ = rasterise(grid.vertices * 16 - 3.5, grid.faces, 12)
    assert (faces >= 0).all()


def test_nearer_shapes_hide_farther_ones_and_marks_show_through():
    near, far = box([0, -2, 0], [1, -1, 1]), box([0, 0, 0], [1, 1, 2])
    camera = fit_camera(join(near, far).vertices, "front")
    image = render([Painted(near, RED), Painted(far, BLUE)], camera, [Marks([0.5, 5, 0.2], (0, 1, 0))], size=64)
    low, high, mark = (
        np.argmax(image.getpixel(tuple(camera.project([0.5, 0, z], 64)[0, :2]))) for z in (0.7, 1.5, 0.2)
    )
    assert (low, high, mark, image.getpixel((0, 0))) == (0, 2, 1, BACKGROUND)


def test_vertex_colours_blend_across_a_face():
    square = sheet()
    image = render([Painted(square, vertex_colours=square.vertices)], fit_camera(square.vertices, "top"), size=112)
    left, right = np.array(image.getpixel((31, 56))), np.array(image.getpixel((81, 56)))
    assert left[0] / right[0] == pytest.approx(1 / 3, abs=0.03)
    assert left[1] == pytest.approx(right[1], abs=1)


def test_heat_runs_from_blue_to_red():
    assert heat([-1, 2]).argmax(axis=1).tolist() == [2, 0]


def test_a_point_and_an_edge_on_sheet_can_be_drawn():
    point = Mesh(np.zeros((1, 3)), np.zeros((1, 3), dtype=np.int64))
    images = [
        render([Painted(point)], size=32),
        render([Painted(sheet())], fit_camera(sheet().vertices, "side"), size=32),
    ]
    strip = Image.open(io.BytesIO(png(side_by_side(images))))
    assert strip.getcolors() == [(64 * 32, BACKGROUND)]


def test_drawing_loads_nothing_heavy():
    code = "import sys, afb_dag.geometry.render.drawing; sys.exit(bool({'scipy', 'igl', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
