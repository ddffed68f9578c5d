"""Damaged, oversized and misplaced files give a message, and never a traceback."""

import numpy as np
import pytest

from afb_dag.formats import limits
from afb_dag.formats.meshes.mesh_files import READERS, read_mesh_file
from afb_dag.formats.reading import read_file
from afb_dag.formats.suffixes import MESH_SUFFIXES
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from tests.formats.read import samples
from tests.formats.read.samples import TETRA_FACES, TETRA_OBJ, TETRA_POINTS, GltfBuilder, lines, ply, read, refusal

WHOLE = {
    "a.obj": ("o a\nvt 0 1\nvn 0 0 1\nusemtl b\n" + TETRA_OBJ + "f 1/1/1 2/1/1 3/1/1 4/1/1 -1/1/1\n").encode(),
    "a.off": samples.TETRA_OFF.encode(),
    "ascii.stl": samples.ascii_stl().encode(),
    "binary.stl": samples.binary_stl(),
    "ascii.ply": ply("ascii", TETRA_POINTS, TETRA_FACES),
    "binary.ply": ply("binary_big_endian", samples.ELL, [[0, 1, 2], range(6)]),
    "a.glb": GltfBuilder().glb(),
    "a.gltf": GltfBuilder().gltf().encode(),
    "a.dae": samples.dae().encode(),
    "a.3mf": samples.zip_3mf(samples.model_3mf(f'<object id="1">{samples.mesh_3mf()}</object>')),
}
MUTATIONS = 150


def test_discovery_knows_every_reader():
    assert set(READERS) == set(MESH_SUFFIXES)


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_files_that_hold_no_model(tmp_path, suffix):
    name = f"private{suffix}"
    assert refusal(tmp_path, name, "").code == "empty_source"
    assert refusal(tmp_path, name, "version https://git-lfs.github.com/spec/v1\noid sha256:0\n").code == "lfs_pointer"
    assert "web page" in refusal(tmp_path, name, "\n\n<!DOCTYPE html>\n<html>").message
    for junk in ("Dear reader,\n", " \n", np.random.default_rng(0).bytes(3000)):
        finding = refusal(tmp_path, name, junk)
        assert finding.code in ("no_surface", "malformed_source", "truncated_source")
        # Copies of a source share their cached result, so it must not hold the name of one.
        assert "private" not in finding.message


@pytest.mark.parametrize("name", WHOLE)
def test_a_cut_file_is_refused(tmp_path, name):
    cut = {"a.obj": 20, "ascii.stl": 45}.get(name, 9)
    finding = refusal(tmp_path, name, WHOLE[name][:-cut])
    assert finding.code in ("truncated_source", "malformed_source")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", WHOLE)
def test_random_damage_never_crashes(tmp_path, name):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(MUTATIONS):
        data = bytearray(WHOLE[name])
        at = rng.integers(len(data))
        filler = [b"", b"-", b"9", b"99999999999", b" ", b"\n", b"\xff", b"\0", b"#", b"/", b"1e300"][rng.integers(11)]
        data[at : at + rng.choice([0, 1, 1, len(filler), 5, len(data)])] = filler
        try:
            assert np.isfinite(samples.triangles(read(tmp_path, name, bytes(data)))).all()
        except InputError:
            refused += 1
    assert 0 < refused < MUTATIONS


@pytest.mark.parametrize("value", ["nan", "inf", "1e300", "-1.#IND00"])
def test_a_vertex_that_is_no_number_blocks(tmp_path, value):
    assert refusal(tmp_path, "a.obj", TETRA_OBJ.replace("v 1 ", f"v {value} ")).code == "non_finite_coordinates"


def test_other_values_that_are_no_numbers_do_not(tmp_path):
    scene = read(tmp_path, "a.obj", TETRA_OBJ + "v nan 0 0\nvt nan 1\nvn nan 0 0\nf 1/1/1 2/1/1 3/1/1\n")
    part = samples.only_part(scene)
    assert (part.uvs[-1, 0].tolist(), part.normals[-1, 0].tolist()) == ([0, 1], [0, 0, 1])
    assert "not finite" in scene.findings[0].message


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.obj", lines("v ", TETRA_POINTS)),
        ("a.ply", ply("binary_little_endian", TETRA_POINTS, [])),
        ("a.off", "OFF\n4 0 0\n" + lines("", TETRA_POINTS)),
    ],
    ids=["obj", "ply", "off"],
)
def test_a_point_cloud_is_called_one(tmp_path, name, content):
    finding = refusal(tmp_path, name, content)
    assert finding.code == "point_cloud"
    assert "4 points" in finding.message


def test_an_unread_format_comes_with_advice(tmp_path):
    finding = refusal(tmp_path, "a.FBX", "Kaydara")
    assert (finding.code, finding.remedy) == ("unsupported_format", "Export it as GLB or USD.")


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILE_BYTES", 40), ("MAX_TRIANGLES", 3)])
@pytest.mark.parametrize("name", WHOLE)
def test_limits_hold_for_every_format(tmp_path, monkeypatch, name, limit, value):
    monkeypatch.setattr(limits, limit, value)
    assert refusal(tmp_path, name, WHOLE[name]).code == "source_too_large"


def test_instances_that_multiply_are_refused_before_they_are_made(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 1000)
    model = GltfBuilder()
    model.root["nodes"] += [{"children": [level, level]} for level in range(60)]
    model.root["scenes"][0]["nodes"] = [60]
    assert refusal(tmp_path, "a.glb", model.glb()).code == "source_too_large"


def test_side_files_are_observed_and_stay_inside_the_library(tmp_path):
    library, model = tmp_path / "library", GltfBuilder()
    library.mkdir()
    for folder in (tmp_path, library):
        (folder / "a.bin").write_bytes(model.data)
        (folder / "a.mtl").write_text("newmtl m\nmap_Kd a.png\n")

    def reading(name, content):
        (library / name).write_text(content)
        files = Files(library, name, allowed=[str(library.resolve())])
        return read_file(files.entry(), files).scene, set(files.observed) - {""}

    assert reading("a.gltf", model.gltf("a.bin"))[1] == {"a.bin"}
    assert reading("a.obj", f"mtllib a.mtl\n{TETRA_OBJ}")[1] == {"a.mtl"}
    with pytest.raises(InputError, match="outside the library"):
        reading("a.gltf", model.gltf("../a.bin"))
    scene, _ = reading("a.obj", f"mtllib ../a.mtl\n{TETRA_OBJ}")
    assert not scene.surfaces
    assert "outside the library" in scene.findings[0].message


def test_an_error_in_a_referenced_mesh_names_it(tmp_path):
    (tmp_path / "link.stl").write_bytes(WHOLE["binary.stl"][:-9])
    with pytest.raises(InputError, match=r"^link\.stl: The file is cut short"):
        read_mesh_file(tmp_path / "link.stl", Files(tmp_path))
