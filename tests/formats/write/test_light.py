"""`visual`: fewer triangles and smaller textures, with nothing physical changed."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image
from pxr import Usd, UsdGeom

import afb_dag
from afb_dag.approval.seal import CHECKSUMS, checksum_files
from afb_dag.geometry.decimation import measured_decimation, triangle_count
from afb_dag.model.arrays import Mesh
from afb_dag.model.scene import Body, Part, Scene

RADIUS_M = 0.05


def ball():
    sphere = trimesh.creation.icosphere(4, RADIUS_M)
    return Mesh(np.array(sphere.vertices), np.array(sphere.faces))


def test_a_sphere_keeps_its_box_and_its_surfaces_and_the_deviation_is_its_sag():
    mesh = ball()
    surfaces = (np.arange(len(mesh.faces)) == 7).astype(np.int64)
    scene = Scene((Body("body", (Part("skin", mesh, face_surfaces=surfaces),)),))
    light, deviation_m = measured_decimation(scene, 300)
    (part,) = light.bodies[0].parts
    assert 200 < triangle_count(light) <= 300
    assert np.array_equal(np.ptp(part.mesh.vertices, axis=0), np.ptp(mesh.vertices, axis=0))
    assert set(part.face_surfaces) == {0, 1}
    nearest_m = trimesh.proximity.closest_point_naive(trimesh.Trimesh(*vars(part.mesh).values()), [(0, 0, 0)])[1][0]
    assert deviation_m == pytest.approx(RADIUS_M - nearest_m, rel=0.1)


def test_a_soup_of_triangles_keeps_to_the_limit_too():
    mesh = ball()
    uvs = np.random.default_rng(0).random((len(mesh.faces), 3, 2), dtype=np.float32)
    body = Body("body", (Part("skin", mesh, uvs=uvs),))
    scene = Scene((body, replace(body, name="twin")))
    assert 100 < triangle_count(measured_decimation(scene, 400)[0]) <= 400


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    for name, keys in (("full", ""), ("light", "visual: {max_triangles: 400, max_texture_px: 16}\n")):
        (library / name).mkdir()
        sphere = trimesh.creation.icosphere(3, RADIUS_M)
        image = Image.new("RGB", (64, 32), "red")
        sphere.visual = trimesh.visual.TextureVisuals(sphere.vertices[:, :2] / RADIUS_M, image=image)
        sphere.export(library / name / "ball.glb")
        (library / name / "item.yaml").write_text(f"source: ball.glb\n{keys}")
    afb_dag.build(library, jobs=1)
    return library / "build/drafts"


def test_only_what_is_shown_is_lighter(built):
    def faces(root):
        stage = Usd.Stage.Open(str(built / "light" / root))
        return sum(
            len(UsdGeom.Mesh(p).GetFaceVertexCountsAttr().Get())
            for p in stage.Traverse()
            if p.GetParent().GetName() == "Visuals"
        )

    assert faces("light/light.usda") <= 400 < faces("light.usda") == 1280
    assert (built / "light/mjcf/meshes/light.visual.0.obj").read_text().count("\nf ") <= 400
    assert {Image.open(path).size for path in (built / "light").glob("**/textures/*")} == {(16, 8)}
    full, light = (json.loads((built / name / "evidence/review.json").read_text()) for name in ("full", "light"))
    assert full == light
    assert afb_dag.verify_package(built / "light").findings == ()


@pytest.mark.parametrize("file", ["layers/light.usda", "light/light.usda"])
def test_the_light_stage_can_hold_no_physics(built, tmp_path, file):
    package = shutil.copytree(built / "light", tmp_path / "light")
    text = (package / file).read_text().partition('\nover "light"')[0]
    heavy = 'over "light" {\nover "Bodies" {\nover "light" {\nfloat physics:mass = 9\n}\n}\n}\n'
    (package / file).write_text(f"{text}\n{heavy}")
    files = {path.relative_to(package).as_posix(): path.read_bytes() for path in package.rglob("*") if path.is_file()}
    del files[CHECKSUMS]
    (package / CHECKSUMS).write_bytes(checksum_files(files)[CHECKSUMS])
    assert any("physics:mass" in finding.message for finding in afb_dag.verify_package(package).findings)
