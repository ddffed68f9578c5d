import numpy as np
import pytest

from tests.formats.read.samples import (
    ELL,
    TETRA_FACES,
    TETRA_OFF,
    TETRA_POINTS,
    area,
    ascii_stl,
    binary_stl,
    lines,
    only_part,
    parts,
    ply,
    read,
    refusal,
    triangles,
)

PLY_FORMS = ("ascii", "binary_little_endian", "binary_big_endian")
TETRAS = {
    "ascii.stl": ascii_stl(),
    "upper.STL": ascii_stl().upper().replace("\n", "\r\n"),
    "utf16.stl": ascii_stl().encode("utf-16"),
    "spaced.stl": ascii_stl().replace("end", "end ").replace("normal 0 0 0", "normal -1.#IND nan 0"),
    "padded_ascii.stl": ascii_stl() + "\0\0",
    "binary.stl": binary_stl(),
    "uncounted.stl": binary_stl(count=0),
    "padded.stl": binary_stl() + bytes(50),
    "plain.off": TETRA_OFF,
    "modelnet.off": TETRA_OFF.replace("OFF\n", "OFF"),
    "commented.off": "# made by hand\n" + TETRA_OFF.replace("\n", " # note\r\n\r\n"),
    **{
        f"{form}{index}.ply": ply(form, TETRA_POINTS, TETRA_FACES, newline)
        for form in PLY_FORMS
        for index, newline in enumerate(("\n", "\r\n", "\r"))
    },
}


@pytest.mark.parametrize("name", TETRAS)
def test_every_spelling_gives_the_same_triangles(tmp_path, name):
    scene = read(tmp_path, name, TETRAS[name])
    assert triangles(scene).tolist() == TETRA_POINTS[TETRA_FACES].tolist()
    assert not scene.findings


def test_each_stl_solid_is_a_part(tmp_path):
    found = parts(read(tmp_path, "a.stl", ascii_stl("Left vertex") + ascii_stl("right", offset=5)))
    assert {name: part.mesh.vertices.min() for name, part in found.items()} == {"Left_vertex": 0, "right": 5}


def test_an_stl_that_ends_between_facets_is_reported(tmp_path):
    (finding,) = read(tmp_path, "a.stl", ascii_stl().replace("endsolid tetra\n", "")).findings
    assert finding.code == "truncated_source"


@pytest.mark.parametrize("form", PLY_FORMS)
def test_ply_with_mixed_polygons_and_face_colours(tmp_path, form):
    scene = read(tmp_path, "a.ply", ply(form, ELL, [[1, 2, 3], range(6), [1, 2, 3]]))
    assert area(scene) == pytest.approx(4)
    assert (only_part(scene).colours == [1, 0, 0, 1]).all()


def test_ply_from_meshlab_keeps_its_texture_and_normals(tmp_path):
    properties = "".join(f"property double {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
    text = (
        f"ply\nformat ascii 1.0\ncomment TextureFile Scan 1.jpg\nelement vertex 4\n{properties}element face 2\n"
        "property list uchar int vertex_index\nproperty list uchar float texcoord\nend_header\n"
        + lines("", np.c_[TETRA_POINTS, [[0, 1, 0]] * 4])
        + "3 0 2 1 0\n3 0 1 3 6 0 0.25 0.5 0.75 1 1\n"
    )
    scene = read(tmp_path, "a.ply", text)
    assert only_part(scene).uvs[1].tolist() == [[0, 0.25], [0.5, 0.75], [1, 1]]
    assert (only_part(scene).normals == [0, 1, 0]).all()
    assert scene.surfaces[0].maps["base_colour"].name == "Scan 1.jpg"


def test_ply_strips(tmp_path):
    text = ply("ascii", TETRA_POINTS, []).replace(
        b"end_", b"element tristrips 1\nproperty list int int vertex_indices\nend_"
    )
    faces = only_part(read(tmp_path, "a.ply", text + b"8 0 2 1 3 -1 0 1 3\n")).mesh.faces
    assert faces.tolist() == [[0, 2, 1], [2, 3, 1], [0, 1, 3]]


def test_off_colours_on_vertices_or_faces(tmp_path):
    by_vertex = "COFF\n6 1 0\n" + lines("", np.c_[ELL, [[0, 255, 0, 255]] * 6]) + "6 0 1 2 3 4 5\n"
    by_face = "OFF\n6 1 0\n" + lines("", ELL) + "6 0 1 2 3 4 5 0 1.0 0\n"
    for text in (by_vertex, by_face):
        scene = read(tmp_path, "a.off", text)
        assert area(scene) == pytest.approx(3)
        assert (only_part(scene).colours == [0, 1, 0, 1]).all()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.stl", binary_stl(count=3), "counts 3 triangles, but the file holds 4"),
        ("a.stl", ascii_stl().replace("vertex 0 2 0", "vertx 0 2 0", 1), "Line 4"),
        ("a.stl", ascii_stl().replace("vertex 0 2 0", "vertex 0 2,5 0", 1), "decimal point"),
        ("a.ply", ply("ascii", TETRA_POINTS, TETRA_FACES).replace(b"face 4", b"face 3"), "follows the last row"),
        ("a.ply", ply("ascii", TETRA_POINTS, TETRA_FACES).replace(b"vertex 4", b"vertex 5"), "Line 18"),
        ("a.ply", ply(PLY_FORMS[1], TETRA_POINTS, TETRA_FACES).replace(b"face 4", b"face 3"), "17 more bytes"),
        ("a.ply", ply("ascii", TETRA_POINTS, [[0, 1, 4]]), "index 4"),
        ("a.off", TETRA_OFF.replace("4 4 0", "4 3 0"), "Line 10"),
    ],
    ids=range(8),
)
def test_a_file_that_contradicts_itself_is_refused(tmp_path, name, content, said):
    assert said in refusal(tmp_path, name, content).message


@pytest.mark.parametrize("form", PLY_FORMS[1:])
def test_binary_ply_cut_at_any_byte_is_refused(tmp_path, form):
    whole = ply(form, ELL, [[1, 2, 3], range(6), [1, 2, 3]])
    for end in range(whole.index(b"end_header\n") + 11, len(whole)):
        assert refusal(tmp_path, "a.ply", whole[:end]).code == "truncated_source"


def test_a_binary_list_that_claims_more_than_the_file_holds_is_refused_at_once(tmp_path):
    whole = ply(PLY_FORMS[1], TETRA_POINTS, TETRA_FACES)
    assert refusal(tmp_path, "a.ply", whole.replace(b"face 4", b"face 4000000000")).code == "truncated_source"


@pytest.mark.parametrize("form", PLY_FORMS)
def test_an_unused_vertex_is_dropped_whatever_it_holds(tmp_path, form):
    points = np.vstack([TETRA_POINTS, [np.nan, 9, 9]])
    assert only_part(read(tmp_path, "a.ply", ply(form, points, TETRA_FACES))).mesh.vertices.max() == 3


def test_binary_polygons_that_take_as_many_bytes_as_quads(tmp_path):
    scene = read(tmp_path, "a.ply", ply(PLY_FORMS[1], ELL, [[0, 1, 2, 3], [1, 2, 3], [0, 1, 2, 3, 4]]))
    assert len(triangles(scene)) == 6
