"""Faces that a damaged file has lost are not a hole to fill."""

import re
from pathlib import Path

import pytest
import trimesh

from afb_dag.model.errors import InputError
from afb_dag.model.results import uncached
from afb_dag.model.settings.mesh import RepairSettings
from afb_dag.stages.repaired_mesh import repaired_mesh
from tests.formats.read.samples import lines, read

BALL = trimesh.creation.uv_sphere(count=[12, 12])
VERTICES = lines("v ", BALL.vertices)
OBJ = VERTICES + lines("f ", BALL.faces + 1)
STL = trimesh.exchange.stl.export_stl_ascii(BALL)
STEP = (Path(__file__).parents[2] / "cases/intake/step-external/part_plate.stp").read_text()


def repairs(folder, name, content, **settings):
    scene = read(folder, name, content)
    result = repaired_mesh(scene, uncached, profile="simulation_closed_surface", repairs=RepairSettings(**settings))
    return result.figures["repairs"]


DAMAGED = {
    "between faces.obj": VERTICES + lines("f ", BALL.faces[: len(BALL.faces) // 2] + 1),
    "inside a number.obj": OBJ[:-2],
    "counted.obj": f"# Faces: {len(BALL.faces)}\n" + VERTICES + lines("f ", BALL.faces[:-1] + 1),
    "between facets.stl": STL[: STL.rindex("facet normal")],
    "no face.stp": re.sub(r"#17 = ADVANCED_FACE.*\n", "", STEP),
    "no surface.stp": re.sub(r"#32 = PLANE.*\n", "", STEP),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file_is_blocked(tmp_path, name):
    with pytest.raises(InputError) as caught:
        repairs(tmp_path, name, DAMAGED[name])
    assert caught.value.finding.code in ("truncated_source", "malformed_source")


def test_the_user_can_vouch_for_such_a_file(tmp_path):
    assert "fill_holes" in repairs(tmp_path, "a.stl", DAMAGED["between facets.stl"], open_shells="fill")


@pytest.mark.parametrize("ending", ["\n", ""])
@pytest.mark.parametrize("missing", [slice(-1, None), slice(-2, None), slice(40, 42)])
def test_an_honest_hole_is_filled(tmp_path, missing, ending):
    kept = [face for face in (BALL.faces + 1).tolist() if face not in (BALL.faces[missing] + 1).tolist()]
    assert "fill_holes" in repairs(tmp_path, "a.obj", VERTICES + lines("f ", kept).rstrip() + ending)


def test_a_closed_surface_needs_no_closing_line(tmp_path):
    assert repairs(tmp_path, "a.stl", STL[: STL.rindex("endsolid")]) == ""
