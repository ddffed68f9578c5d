"""The optical branch, read back through USD and MaterialX."""

import io
from dataclasses import replace

import MaterialX as mx
import numpy as np
import pytest
from PIL import Image
from pxr import UsdGeom, UsdShade, UsdValidation

from afb_dag.formats.images import texture_at
from afb_dag.formats.meshes.parts import rigid_scene
from afb_dag.formats.usd.write.geometry import geometry_files
from afb_dag.formats.usd.write.layers import open_stage
from afb_dag.model.arrays import Mesh
from afb_dag.model.errors import CheckError
from afb_dag.model.files import Files
from afb_dag.model.look import Surface, Texture
from afb_dag.model.scene import Part
from afb_dag.physics.materials import materialx, textures_images
from afb_dag.stages.mtl_layer import mtl_layer
from tests.formats.read.samples import TETRA_FACES, TETRA_POINTS

MAPPED = Part(
    "shell",
    Mesh(TETRA_POINTS.astype(float), TETRA_FACES),
    np.zeros((4, 3, 2), np.float32),
    face_surfaces=np.zeros(4, int),
)


def image(form="PNG", colour=(200, 10, 10), size=8):
    stream = io.BytesIO()
    Image.new("RGBA"[: len(colour)], (size, size), colour).save(stream, form)
    return stream.getvalue()


def stage_result(folder, surfaces, parts=(MAPPED,), allowed=None, profile="simulation_closed_surface"):
    return mtl_layer(rigid_scene(parts, surfaces), Files(folder, allowed=allowed), name="thing", profile=profile)


def with_map(folder, written, allowed=None):
    maps = {"base_colour": texture_at(written, folder, Files(folder))}
    return stage_result(folder, [Surface("skin", maps=maps)], allowed=allowed)


def composed(parts, result):
    return open_stage("thing", {**geometry_files("thing", rigid_scene(parts)), **result.files})


def bound_shader(prim):
    return UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0].ComputeSurfaceSource()[0]


def upstream(shader, name):
    (source,), _ = shader.GetInput(name).GetConnectedSources()
    return UsdShade.Shader(source.source.GetPrim()), source.sourceName


def problems(stage):
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    return [error.GetMessage() for error in UsdValidation.ValidationContext(validators).Validate(stage)]


def standard_surface(result, name):
    document = mx.createDocument()
    mx.readFromXmlString(document, result.files["layers/mtl.mtlx"].decode())
    return document, document.getNode(name).getConnectedNode("surfaceshader")


def test_every_map_reaches_usd_and_materialx(tmp_path):
    packed, cover = Texture("ORM map.png", data=image()), Texture("cover.png", data=image(colour=(1, 2, 3, 4)))
    maps = {
        "base_colour": cover,
        "opacity": replace(cover, channels="a"),
        "normal": Texture("n.png", data=image(colour=(128, 128, 255)), may_be_heights=True),
        "emissive": replace(packed, wrap=("mirror", "clamp"), uv_scale=(2.0, 3.0)),
        **{
            kind: replace(packed, channels=at)
            for kind, at in (("occlusion", "r"), ("roughness", "g"), ("metallic", "b"))
        },
    }
    surface = Surface('2 "coats" <&>', (0.5, 1.0, 1.0), roughness=0.25, maps=maps, opacity_threshold=0.5)
    result = stage_result(tmp_path, [surface])
    assert sorted(path for path in result.files if path.startswith("textures/")) == [
        f"textures/{name}.png" for name in ("cover", "n", "orm_map")
    ]
    with composed([MAPPED], result) as stage:
        assert not problems(stage)
        shader = bound_shader(stage.GetPrimAtPath("/thing/Bodies/thing/Visuals/shell"))
        for name, output, space, scale in (
            ("diffuseColor", "rgb", "sRGB", 0.5),
            ("emissiveColor", "rgb", "sRGB", 0),
            ("opacity", "a", "raw", 1),
            ("normal", "rgb", "raw", 2),
            ("roughness", "g", "raw", 0.25),
            ("metallic", "b", "raw", 0),
        ):
            texture, used = upstream(shader, name)
            assert texture.GetInput("file").Get().resolvedPath
            assert (used, texture.GetInput("sourceColorSpace").Get()) == (output, space)
            assert texture.GetInput("scale").Get()[0] == scale
        assert upstream(shader, "occlusion")[1] == "r"
        glow = upstream(shader, "emissiveColor")[0]
        assert (glow.GetInput("wrapS").Get(), upstream(glow, "st")[0].GetInput("scale").Get()) == ("mirror", (2, 3))
    _document, node = standard_surface(result, result.record[0].name)
    roughness = node.getConnectedNode("specular_roughness")
    channel = roughness.getConnectedNode("in1")
    assert (roughness.getInputValue("in2"), channel.getInputValue("index")) == (0.25, 1)
    assert channel.getConnectedNode("in").getInputValue("file") == "../textures/orm_map.png"


def test_each_face_is_bound_to_its_own_material(tmp_path):
    striped = replace(MAPPED, face_surfaces=np.array([1, 0, -1, 1]))
    painted = replace(MAPPED, name="painted", colours=np.full((4, 3, 4), 0.5, np.float32))
    result = stage_result(tmp_path, [Surface("paint", (1, 0, 0)), Surface("paint", (0, 0, 1))], [striped, painted])
    with composed([striped, painted], result) as stage:
        assert not problems(stage)
        mesh, other = stage.GetPrimAtPath("/thing/Bodies/thing/Visuals").GetChildren()
        colours = {
            tuple(subset.GetIndicesAttr().Get()): bound_shader(subset.GetPrim()).GetInput("diffuseColor").Get()[2]
            for subset in UsdShade.MaterialBindingAPI(mesh).GetMaterialBindSubsets()
        }
        assert colours == pytest.approx({(1,): 0, (0, 3): 1, (2,): 0.8})
        for name in ("diffuseColor", "opacity"):
            primvar = upstream(bound_shader(other), name)[0].GetInput("varname").Get()
            assert np.unique(UsdGeom.PrimvarsAPI(other).GetPrimvar(primvar).Get()).tolist() == [0.5]


def test_long_subsets_go_into_a_binary_layer(tmp_path):
    part = Part("long", Mesh(MAPPED.mesh.vertices, np.tile(TETRA_FACES, (50, 1))), face_surfaces=np.arange(200) % 2)
    result = stage_result(tmp_path, [Surface("even"), Surface("odd")], [part])
    assert "layers/mtl.usdc" in result.files
    with composed([part], result) as stage:
        odd = UsdGeom.Subset.Get(stage, "/thing/Bodies/thing/Visuals/long/odd")
        assert list(odd.GetIndicesAttr().Get()) == list(range(1, 200, 2))


def test_materialx_validation_catches_a_planted_fault(tmp_path):
    text = stage_result(tmp_path, [Surface("plain")]).files["layers/mtl.mtlx"].decode()
    for right, wrong in (('"metalness" type="float"', '"metalness" type="color3"'), ("convert", "convort")):
        with pytest.raises(CheckError):
            materialx.validate(text.replace(right, wrong))


@pytest.mark.parametrize(
    ("written", "place"),
    [
        ("texture.png", "materials/textures/texture.png"),
        ("C:\\Users\\me\\Wood.PNG", "meshes/wood.png"),
        ("my%20wood.png", "meshes/textures/my wood.png"),
    ],
)
def test_a_texture_is_found_where_people_keep_them(tmp_path, written, place):
    (tmp_path / "meshes").mkdir()
    (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / place).write_bytes(image())
    result = with_map(tmp_path / "meshes", written)
    assert not result.findings
    assert result.files[result.record[0].maps["base_colour"].name] == result.files["mjcf/textures/skin.png"] == image()


def test_a_missing_texture_says_where_we_looked(tmp_path):
    result = with_map(tmp_path, "maps/wood.png")
    (finding,) = result.findings
    assert (finding.code, finding.severity, result.record[0].maps) == ("texture_missing", "warning", {})
    assert "maps/wood.png, wood.png, textures/wood.png" in finding.message


@pytest.mark.parametrize("written", ["../private.png", "link.png"])
def test_a_texture_outside_the_library_is_not_copied(tmp_path, written):
    library = tmp_path / "library"
    library.mkdir()
    (tmp_path / "private.png").write_bytes(image())
    (library / "link.png").symlink_to(tmp_path / "private.png")
    result = with_map(library, written, allowed=[str(library.resolve())])
    assert [(finding.code, finding.severity) for finding in result.findings] == [("texture_outside_library", "warning")]
    assert image() not in result.files.values()
    assert image() in with_map(library, written, allowed=[str(tmp_path.resolve())]).files.values()


@pytest.mark.parametrize(
    "content", [b"", b"notes", image()[:-20], image("JPEG", size=256)[:-300], b"version https://git-lfs"], ids=range(5)
)
def test_a_broken_image_is_a_warning(tmp_path, content):
    (tmp_path / "a.png").write_bytes(content)
    assert [finding.code for finding in with_map(tmp_path, "a.png").findings] == ["texture_unreadable"]


@pytest.mark.parametrize(("form", "suffix", "side"), [("JPEG", "jpg", 16), ("TGA", "png", 64), ("WEBP", "png", 64)])
def test_an_image_is_named_by_its_content_and_mujoco_gets_png(tmp_path, monkeypatch, form, suffix, side):
    monkeypatch.setattr(textures_images, "MUJOCO_SIDE", 16)
    (tmp_path / "a.bmp").write_bytes(image(form, size=64))
    files = with_map(tmp_path, "a.bmp").files
    assert (files[f"textures/a.{suffix}"] == image(form, size=64)) == (form == "JPEG")
    copy = Image.open(io.BytesIO(files["mjcf/textures/skin.png"]))
    assert (copy.format, copy.width) == ("PNG", side)
    assert copy.getpixel((0, 0)) == pytest.approx((200, 10, 10), abs=4)


def test_an_appearance_mesh_gets_no_files_for_mujoco(tmp_path):
    surface = Surface("skin", maps={"base_colour": Texture("a.png", data=image())})
    files = stage_result(tmp_path, [surface], profile="appearance_mesh").files
    assert sorted(files) == ["layers/mtl.mtlx", "layers/mtl.usda", "textures/a.png"]


def test_editing_an_image_leaves_the_record_equal(tmp_path):
    results = []
    for colour in ((1, 2, 3), (4, 5, 6)):
        (tmp_path / "a.png").write_bytes(image(colour=colour))
        results.append(with_map(tmp_path, "a.png"))
    assert results[0].record == results[1].record
    assert results[0].files != results[1].files


def test_maps_that_cannot_be_shown_are_dropped_with_their_factors(tmp_path):
    grey, gone = Texture("grey.png", data=image(colour=(90, 90, 90))), Texture("gone.png", ("gone.png",))
    maps = {"normal": replace(grey, may_be_heights=True), "opacity": replace(grey, channels="a"), "emissive": gone}
    surface = Surface("lamp", emissive=(1.0, 1.0, 1.0), maps=maps)
    result = stage_result(tmp_path, [surface])
    assert result.record[0].emissive == (0, 0, 0)
    assert {kind: texture.channels for kind, texture in result.record[0].maps.items()} == {"opacity": "r"}
    assert {finding.code for finding in result.findings} == {"texture_missing", "look_simplified"}
    result = stage_result(tmp_path, [surface], [replace(MAPPED, uvs=None)])
    assert ([finding.code for finding in result.findings], result.record[0].maps) == (["texture_without_uvs"], {})
