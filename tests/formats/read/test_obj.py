import numpy as np
import pytest

from afb_dag.formats.meshes import words
from tests.formats.read.samples import (
    ELL,
    TETRA_FACES,
    TETRA_OBJ,
    TETRA_POINTS,
    area,
    bounds,
    lines,
    only_part,
    parts,
    read,
    refusal,
)

POINTS = lines("v ", TETRA_POINTS)
SPELLINGS = {
    "crlf": TETRA_OBJ.replace("\n", "\r\n"),
    "cr": TETRA_OBJ.replace("\n", "\r"),
    "tabs and indents": TETRA_OBJ.replace(" ", " \t").replace("\n", " \n\n  "),
    "no final newline": TETRA_OBJ.rstrip(),
    "comments": "# v 9 9 9 C:\\models\\\n" + TETRA_OBJ.replace("\n", " # 1 2 3\n"),
    "continued": TETRA_OBJ.replace(" 2 ", " \\\n2 "),
    "upper case": TETRA_OBJ.upper(),
    "exponents": TETRA_OBJ.replace("v 1 ", "v +10.E-1 "),
    "weights": lines("v ", np.c_[TETRA_POINTS, np.ones(4)]) + lines("f ", TETRA_FACES + 1),
    "relative": "v 7 7 7\n" + POINTS + lines("f ", TETRA_FACES - 4) + "v 8 8 8\n",
    "faces first": lines("f ", TETRA_FACES + 1) + POINTS,
    "latin-1": ("# W\xfcrfel\n" + TETRA_OBJ).encode("latin-1"),
    **{encoding: TETRA_OBJ.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-16-le")},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_mesh(tmp_path, spelling):
    scene = read(tmp_path, "a.obj", SPELLINGS[spelling])
    assert only_part(scene).mesh.vertices.tolist() == TETRA_POINTS.tolist()
    assert only_part(scene).mesh.faces.tolist() == TETRA_FACES.tolist()
    assert not scene.findings


@pytest.mark.parametrize("block", [1, 7])
def test_words_may_span_blocks(tmp_path, monkeypatch, block):
    monkeypatch.setattr(words, "BLOCK", block)
    assert bounds(read(tmp_path, "a.obj", TETRA_OBJ.replace("v 1 ", "v 1.2500000001 ")))[1, 0] == 1.2500000001


def test_seams_split_no_vertex_and_corner_forms_may_mix(tmp_path):
    faces = "f 1/1/1 3/2/1 2/1/1\nf 1/2 2/2 4/1\nf 2//1 3//1 4//1\nf 1 4 3\n"
    part = only_part(read(tmp_path, "a.obj", POINTS + "vt 0.25 0.5\nvt 0.75\nvn 0 0 -2\n" + faces))
    assert part.mesh.faces.tolist() == TETRA_FACES.tolist()
    assert part.uvs[:, 0].tolist() == [[0.25, 0.5], [0.75, 0], [0, 0], [0, 0]]
    assert part.normals[:, 0].tolist() == [[0, 0, -1], [0, -1, 0], [0, 0, -1], [-1, 0, 0]]


def test_coincident_vertices_stay_apart(tmp_path):
    scene = read(tmp_path, "a.obj", TETRA_OBJ + POINTS + lines("f ", TETRA_FACES + 5))
    assert len(only_part(scene).mesh.vertices) == 8


def test_a_concave_face_is_not_fanned(tmp_path):
    assert area(read(tmp_path, "a.obj", lines("v ", ELL) + "f 1 2 3 4 5 6\n")) == pytest.approx(3)


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (("o Lid.001\ng x", "o 2 base\ng x", "o Lid.001"), {"Lid_001": 2, "_2_base": 1}),
        (("o all\ng lid", "g base", ""), {"lid": 1, "base": 2}),
        (("o all\ng default", "", ""), {"all": 3}),
        (("", "g a-b", "g a.b"), {"mesh": 1, "a_b": 1, "a_b_2": 1}),
    ],
)
def test_parts_are_objects_or_else_groups(tmp_path, statements, expected):
    scene = read(tmp_path, "a.obj", POINTS + "".join(f"{line}\nf 1 2 3\n" for line in statements))
    assert {name: len(part.mesh.faces) for name, part in parts(scene).items()} == expected


def test_a_part_takes_only_its_own_vertices(tmp_path):
    scene = read(tmp_path, "a.obj", "v 0 0 1\n" + "v 9 9 9\n" * 99 + "v 1 0 0\nv 0 1 0\nf 102 1 101\n")
    assert only_part(scene).mesh.vertices.tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
    assert only_part(scene).mesh.faces.tolist() == [[2, 0, 1]]


@pytest.mark.parametrize("rgb", ["1 0.5 0", "255 127.5 0"])
def test_vertex_colours_become_linear(tmp_path, rgb):
    scene = read(tmp_path, "a.obj", POINTS.replace("\n", f" {rgb}\n") + "f 1 2 3\n")
    assert only_part(scene).colours[0, 0] == pytest.approx([1, 0.21404, 0, 1], abs=1e-5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("v 1,5 2 3", "decimal point"),
        ("v 1 2", "needs 3 numbers"),
        ("v 1 250.5 2 3", "neither a weight"),
        ("v 1 2 3mm", "'3mm'"),
        ("v1 2 3", "not an OBJ statement"),
        ("v,1,2,3", "not an OBJ statement"),
        ("f 1 2 5", "not among the file's 4"),
        ("f 0 1 2", "count from 1"),
        ("f -5 1 2", "not among"),
        ("f 1 2 3.5", "whole number"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    finding = refusal(tmp_path, "a.obj", f"# top\n\n{POINTS}{line}\nf 1 2 3\n")
    assert f"Line 7, '{line}'" in finding.message
    assert cause in finding.message


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("l 1 2", "lines"),
        ("surf 0 1", "free-form"),
        ("f 1 2", "three corners"),
        ("f 1/9 2/9 3/9", "texture coordinates"),
    ],
)
def test_what_is_skipped_is_reported(tmp_path, line, said):
    (finding,) = read(tmp_path, "a.obj", f"{POINTS}{line}\nf 1 2 3\n").findings
    assert said in finding.message


def test_materials_with_awkward_names_and_options(tmp_path):
    (tmp_path / "My W\xfcrfel.MTL").write_text(
        "newmtl Material #25\nKd 0 0 0\nNs 30\nTr 0.25\nmap_Kd -s 2 2 1 -o 0.5 0 0 -clamp on maps\\my wood.png\n"
        "map_Bump -bm 0.5 1.png\nnewmtl steel\nKd 0.1 0.2 0.3 # blue\nPm 1\nPr 0.2\n"
    )
    face = "f 1/1 2/1 3/1\n"
    text = f"mtllib my w\xfcrfel.mtl\n{POINTS}vt 1 1\n{face}usemtl steel\n{face}usemtl Material #25\n{face}"
    scene = read(tmp_path, "a.obj", text.encode("cp1252"))
    steel, wood = scene.surfaces
    assert only_part(scene).face_surfaces.tolist() == [-1, 0, 1]
    assert only_part(scene).uvs[1:, 0].tolist() == [[1, 1], [2.5, 2]]
    assert (steel.base_colour, steel.metallic, steel.roughness) == ((0.1, 0.2, 0.3), 1, 0.2)
    assert (wood.name, wood.base_colour, wood.opacity, wood.roughness) == ("Material #25", (1, 1, 1), 0.75, 0.5)
    assert (wood.maps["base_colour"].candidates[0], wood.maps["base_colour"].wrap[0]) == ("maps/my wood.png", "clamp")
    bump = wood.maps["normal"]
    assert (bump.name, bump.uv_scale, bump.uv_offset) == ("1.png", (0.5, 0.5), (-0.25, 0))


def test_a_sole_material_needs_no_usemtl(tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl red\nKd 1 0 0\n")
    assert only_part(read(tmp_path, "a.obj", "mtllib C:\\work\\a.mtl\n" + TETRA_OBJ)).face_surfaces.tolist() == [0] * 4


@pytest.mark.parametrize(("library", "said"), [("gone.mtl", "gone.mtl"), ("a.mtl", "does not define blue")])
def test_a_missing_material_is_a_warning(tmp_path, library, said):
    (tmp_path / "a.mtl").write_text("newmtl red\nKd 1 0 0\n")
    (finding,) = read(tmp_path, "a.obj", f"mtllib {library}\nusemtl blue\n{TETRA_OBJ}").findings
    assert (finding.code, finding.severity) == ("material_missing", "warning")
    assert said in finding.message
