"""`afb export` and `afb view`, on one small library that is built once."""

import zipfile

import mujoco.viewer
import pytest
from PIL import Image
from pxr import Usd

from afb_dag.checks.readback.usd_check import validate
from afb_dag.cli.export import export
from afb_dag.cli.view import view
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.encoding import obj_bytes
from afb_dag.geometry.shading import corner_normals
from afb_dag.model.errors import AfbError
from afb_dag.model.scene import Part
from tests.formats.write.items import box


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder, mesh = tmp_path_factory.mktemp("library"), convex_mesh(box())
    normals = corner_normals(Part("box", mesh))
    (folder / "box.obj").write_bytes(
        b"mtllib box.mtl\nusemtl paint\n" + obj_bytes(mesh, normals, abs(normals[..., :2]))
    )
    (folder / "box.mtl").write_text("newmtl paint\nmap_Kd paint.png\n")
    Image.new("RGB", (4, 4), "red").save(folder / "paint.png")
    (folder / "junk.stl").write_text("not a mesh")
    (folder / "library.yaml").write_text("defaults: {unit: m, up_axis: Z}\n")
    return folder


def test_export_builds_the_item_and_packs_its_textures(library, tmp_path):
    export(library, "box", to=tmp_path)
    assert any(name.endswith(".png") for name in zipfile.ZipFile(tmp_path / "box.usdz").namelist())
    stage = Usd.Stage.Open(str(tmp_path / "box.usdz"))
    assert list(validate(stage)) == []
    assert stage.GetPrimAtPath("/box/Bodies/box").GetAttribute("physics:mass").Get() > 0


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [("junk", "a.usdz", "`junk` is blocked"), ("box", "a.zip", "neither"), ("box", "no/a.usdz", "cannot be written")],
)
def test_export_says_why_it_writes_nothing(library, tmp_path, name, target, message):
    with pytest.raises(AfbError, match=message):
        export(library, name, to=tmp_path / target)
    assert list(tmp_path.iterdir()) == []


def test_view_hands_the_viewer_the_textured_item_on_a_floor(library, monkeypatch):
    shown = []
    monkeypatch.setattr(mujoco.viewer, "launch", shown.append)
    monkeypatch.setenv("DISPLAY", ":0")
    view(library, "box")
    assert (shown[0].body_geomnum[0], shown[0].tex("box.paint").width[0]) == (1, 4)
    with pytest.raises(AfbError, match="no configuration `full`"):
        view(library, "box", configuration="full")


def test_view_without_a_display_points_to_the_report(library, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(AfbError, match="afb report"):
        view(library, "box")
