import numpy as np
import pytest
from numpy.testing import assert_allclose
from pxr import Sdf, UsdUtils

from afb_dag.formats.usd.read.reader import read_usd
from afb_dag.geometry.meshes import face_areas, scene_surface
from afb_dag.model.files import Files
from afb_dag.model.names import SOLE_BODY
from tests.formats.read.model_files import bounds, codes, in_library, read, refusal, said, usda, volume, write

WEDGE = """point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)]
int[] faceVertexCounts = [3, 3, 3, 3]
int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
"""
MIRROR = 'float3 xformOp:scale = (-1, 1, 1)\nuniform token[] xformOpOrder = ["xformOp:scale"]\n'
TEXTURED = """def Material "wood" {
    token outputs:surface.connect = </wood/surface.outputs:surface>
    float inputs:polish = 0.25
    def Shader "surface" {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </wood/image.outputs:rgb>
        float inputs:metallic.connect = </wood/image.outputs:b>
        float inputs:roughness.connect = </wood.inputs:polish>
        token outputs:surface
    }
    def Shader "image" {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @./images/wood.png@
        token inputs:wrapS = "clamp"
        float2 inputs:st.connect = </wood/place.outputs:result>
        float3 outputs:rgb
        float outputs:b
    }
    def Shader "place" {
        uniform token info:id = "UsdTransform2d"
        float2 inputs:scale = (2, 2)
        float inputs:rotation = 90
        float2 inputs:in.connect = </wood/uv.outputs:result>
        float2 outputs:result
    }
    def Shader "uv" {
        uniform token info:id = "UsdPrimvarReader_float2"
        string inputs:varname = "grain"
        float2 outputs:result
    }
}
"""
BOUND = '(prepend apiSchemas = ["MaterialBindingAPI"])'


def moved(x):
    return f'double3 xformOp:translate = ({x}, 0, 0)\nuniform token[] xformOpOrder = ["xformOp:translate"]\n'


def prim(kind, name, inside="", metadata=""):
    return f'def {kind} "{name}" {metadata} {{\n{inside}\n}}\n'


@pytest.mark.parametrize(
    ("extra", "signed"),
    [("", 1), (MIRROR, 1), ('token orientation = "leftHanded"', -1), (MIRROR + 'token orientation = "leftHanded"', -1)],
)
def test_winding_follows_orientation_and_survives_a_mirror(tmp_path, extra, signed):
    scene = read(usda(tmp_path, prim("Mesh", "wedge", WEDGE + extra)))
    assert volume(scene) == pytest.approx(signed) and scene.bodies[0].name == SOLE_BODY


@pytest.mark.parametrize(
    ("kind", "inside", "sides", "exact"),
    [
        ("Cube", "", [2, 2, 2], 8),
        ("Sphere", "double radius = 2", [4, 4, 4], 32 * np.pi / 3),
        ("Cylinder", 'token axis = "X"\ndouble height = 3', [3, 2, 2], 3 * np.pi),
        ("Capsule", 'token axis = "Y"', [1, 2, 1], np.pi / 4 + np.pi / 6),
        ("Cone", "double height = 3", [2, 2, 3], np.pi),
        ("Cylinder_1", "double radiusTop = 2", [4, 4, 2], 14 * np.pi / 3),
    ],
)
def test_implicit_shapes(tmp_path, kind, inside, sides, exact):
    scene = read(usda(tmp_path, prim(kind, "shape", inside)))
    assert_allclose(np.ptp(bounds(scene), axis=0), sides)
    assert volume(scene) == pytest.approx(exact, rel=0.01)


def test_a_concave_polygon_and_a_hole(tmp_path):
    inside = """point3f[] points = [(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0), (9, 9, 9)]
    int[] faceVertexCounts = [3, 6]
    int[] faceVertexIndices = [0, 1, 6, 0, 1, 2, 3, 4, 5]
    int[] holeIndices = [0]"""
    scene = read(usda(tmp_path, prim("Mesh", "ell", inside)))
    assert face_areas(scene_surface(scene)).sum() == pytest.approx(3) and bounds(scene).max() == 2


def test_hidden_guide_proxy_and_inactive_prims_are_left_out(tmp_path):
    text = prim("Cube", "seen") + prim("Xform", "hidden", 'token visibility = "invisible"\n' + prim("Cube", "a"))
    text += prim("Xform", "guide", 'token purpose = "guide"\n' + prim("Cube", "b"))
    text += prim("Cube", "c", 'token purpose = "proxy"') + prim("Cube", "d", metadata="(active = false)")
    scene = read(usda(tmp_path, text + 'class Cube "e" {}\n' + prim("Plane", "floor") + prim("BasisCurves", "wire")))
    assert [part.name for part in scene.bodies[0].parts] == ["seen"]
    assert "/floor" in said(scene) and "BasisCurves" in said(scene)


def test_instances_and_point_instancers(tmp_path):
    text = 'class "source" {\n' + prim("Mesh", "wedge", WEDGE) + "}\n"
    text += "".join(prim("Xform", f"i{x}", moved(x), "(instanceable = true\nreferences = </source>)") for x in (2, 4))
    instancer = (
        """rel prototypes = [</crowd/kinds/one>]
    int[] protoIndices = [0, 0, 0]
    point3f[] positions = [(10, 0, 0), (20, 0, 0), (90, 0, 0)]
    float3[] scales = [(1, 1, 1), (-2, 1, 1), (1, 1, 1)]
    int64[] invisibleIds = [2]
    over "kinds" {\n"""
        + prim("Xform", "one", moved(-3) + prim("Mesh", "wedge", WEDGE))
        + "}"
    )
    scene = read(usda(tmp_path, text + prim("PointInstancer", "crowd", moved(100) + instancer)))
    assert volume(scene) == pytest.approx(5)
    assert_allclose(bounds(scene)[:, 0], [2, 126])
    assert len({part.name for part in scene.bodies[0].parts}) == 4


def test_an_instancer_that_contains_itself_is_refused(tmp_path):
    inside = "rel prototypes = [</a>]\nint[] protoIndices = [0]\npoint3f[] positions = [(0, 0, 0)]"
    assert refusal(usda(tmp_path, prim("PointInstancer", "a", inside))).code == "source_too_large"


def test_every_layer_and_every_miss_is_in_the_cache_key(tmp_path):
    usda(tmp_path / "geo", prim("Mesh", "wedge", WEDGE), "wedge.usda")
    usda(tmp_path / "geo", prim("", "load", metadata="(references = @./wedge.usda@</wedge>)"), "payload.usda")
    text = prim("", "a", metadata="(payload = @.\\\\GEO\\\\payload.usda@</load>)")
    path = usda(tmp_path, text + prim("Material", "look", metadata="(references = @./gone.usda@</look>)"))
    files = Files.around(path)
    scene = read_usd(path, files, {}).scene
    assert volume(scene) == pytest.approx(1)
    assert {"geo/payload.usda", "geo/wedge.usda", "gone.usda"} <= set(files.observed)
    assert codes(scene) == {"usd_composition"} and str(tmp_path) not in said(scene) and "model" not in said(scene)


@pytest.mark.parametrize("arc", ["references", "payload"])
def test_a_layer_outside_the_library_or_missing_blocks_the_item(tmp_path, capfd, arc):
    path = usda(tmp_path / "library", prim("Cube", "b") + prim("", "a", metadata=f"({arc} = @../far.usda@</a>)"))
    missing = refusal(path)
    assert missing.code == "missing_file" and "far.usda" in missing.message and not capfd.readouterr().err
    usda(tmp_path, prim("Cube", "a"), "far.usda")
    assert refusal(path, in_library(path, path.parent)).code == "outside_library"


def test_a_rewritten_file_is_read_afresh_while_its_layer_is_open(tmp_path):
    held = Sdf.Layer.FindOrOpen(str(usda(tmp_path, prim("Cube", "a"))))
    assert volume(read(usda(tmp_path, prim("Cube", "a", "double size = 1")))) == pytest.approx(1)
    assert held


def test_variants_are_chosen_inside_instances_too(tmp_path):
    choices = 'variantSet "size" = {\n"small" {\ndouble size = 1\n}\n"large" {\ndouble size = 3\n}\n}'
    cube = prim("Cube", "box", choices, '(variants = {string size = "small"}\nprepend variantSets = "size")')
    path = usda(
        tmp_path,
        f'class "source" {{\n{cube}}}\n' + prim("", "a", metadata="(instanceable = true\nreferences = </source>)"),
    )
    assert [volume(read(path, chosen)) for chosen in ({}, {"size": "large"}, {})] == pytest.approx([1, 27, 1])
    assert "large, small" in refusal(path, variants={"size": "huge"}).message
    assert "It has: size" in refusal(path, variants={"shape": "large"}).message


def test_unit_and_up_axis_are_reported_and_their_fallbacks_named(tmp_path):
    path = usda(tmp_path, prim("Cube", "a"), header="#usda 1.0\n")
    reading = read_usd(path, Files.around(path), {})
    assert (reading.metres_per_unit, reading.up_axis, codes(reading.scene)) == (0.01, "Y", {"usd_fallback"})


def textured_wedge(folder):
    usda(folder / "looks", TEXTURED, "wood.usda")
    subset = prim(
        "GeomSubset",
        "top",
        'token familyName = "materialBind"\nint[] indices = [3]\nrel material:binding = </wood>',
        BOUND,
    )
    primvars = """texCoord2f[] primvars:grain = [(0, 0), (1, 0)] (interpolation = "vertex")
    int[] primvars:grain:indices = [0, 1, 0, 0]
    normal3f[] normals = [(0, 0, -1), (0, -1, 0), (-1, 0, 0), (1, 0, 0)] (interpolation = "uniform")
    color3f[] primvars:displayColor = [(1, 0, 0)]
    """
    look = prim("", "wood", metadata="(references = @./looks/wood.usda@</wood>)")
    return usda(folder, look + prim("Mesh", "wedge", WEDGE + primvars + subset))


def test_subsets_primvars_and_preview_surfaces(tmp_path):
    scene = read(textured_wedge(tmp_path))
    (part,), (plain, wood) = scene.bodies[0].parts, scene.surfaces
    assert part.face_surfaces.tolist() == [0, 0, 0, 1] and plain.base_colour == (1, 0, 0)
    assert (wood.base_colour, wood.roughness, wood.metallic) == ((1, 1, 1), 0.25, 1)
    assert wood.maps["base_colour"].candidates[0] == "looks/images/wood.png"
    assert (wood.maps["metallic"].channels, wood.maps["metallic"].wrap) == ("b", ("clamp", "repeat"))
    assert_allclose(part.uvs[[1, 3]], [[[0, 0], [1, 0], [0, 0]], [[0, 2], [0, 0], [0, 0]]], atol=1e-6)
    assert_allclose(part.normals[1], [[0, -1, 0]] * 3)


def test_a_usdz_gives_the_images_inside_it(tmp_path):
    write(tmp_path / "source/looks/images/wood.png", "pixels")
    assert UsdUtils.CreateNewUsdzPackage(str(textured_wedge(tmp_path / "source")), str(tmp_path / "wedge.usdz"))
    assert read(tmp_path / "wedge.usdz").surfaces[1].maps["base_colour"].data == b"pixels"


def test_omniverse_materials_and_vertex_colours(tmp_path):
    shader = prim(
        "Shader",
        "s",
        "color3f inputs:diffuse_color_constant = (0, 0.5, 1)\nasset inputs:diffuse_texture = @@\ntoken outputs:out",
    )
    text = prim("Material", "m", "token outputs:mdl:surface.connect = </m/s.outputs:out>\n" + shader)
    colours = (
        'color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)] (interpolation = "vertex")'
    )
    scene = read(
        usda(
            tmp_path,
            text + prim("Cube", "a", "rel material:binding = </m>", BOUND) + prim("Mesh", "b", WEDGE + colours),
        )
    )
    assert [surface.base_colour for surface in scene.surfaces] == [(0, 0.5, 1)]
    assert scene.bodies[0].parts[1].colours[0].tolist() == [[1, 0, 0, 1], [0, 0, 1, 1], [0, 1, 0, 1]]


def test_an_animated_stage_is_taken_at_its_start(tmp_path):
    inside = "double3 xformOp:translate.timeSamples = {1: (5, 0, 0), 9: (7, 0, 0)}\n"
    inside += 'token[] xformOpOrder = ["xformOp:translate"]'
    scene = read(usda(tmp_path, prim("Cube", "a", inside)))
    assert bounds(scene)[1, 0] == 6 and "animation" in said(scene)


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('def Cube "a" {', "unreadable_source", "not valid USD"),
        (prim("Mesh", "a", WEDGE.replace("1, 2, 3]", "1, 2, 7]")), "malformed_source", "/a: A face refers to index 7"),
        (prim("Points", "a", "point3f[] points = [(0, 0, 0)]"), "point_cloud", "point cloud"),
        (
            prim("PointInstancer", "a", "int[] protoIndices = [2]\npoint3f[] positions = [(0, 0, 0)]"),
            "malformed_source",
            "prototypes",
        ),
    ],
)
def test_a_broken_stage_gets_a_message_that_names_the_cause(tmp_path, capfd, text, code, words):
    finding = refusal(usda(tmp_path, text))
    assert finding.code == code and words in finding.message and str(tmp_path) not in finding.message
    assert not capfd.readouterr().err


@pytest.mark.parametrize("suffix", [".usdc", ".usd", ".usdz"])
def test_a_damaged_binary_file_is_refused(tmp_path, suffix):
    Sdf.Layer.FindOrOpen(str(usda(tmp_path, prim("Mesh", "a", WEDGE)))).Export(str(tmp_path / "whole.usdc"))
    (tmp_path / f"cut{suffix}").write_bytes((tmp_path / "whole.usdc").read_bytes()[:300])
    assert refusal(tmp_path / f"cut{suffix}").code == "unreadable_source"
