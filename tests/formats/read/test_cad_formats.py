"""3MF, COLLADA and STEP."""

import numpy as np
import pytest

from tests.formats.read.samples import (
    DAE_INSTANCE,
    DAE_VERTEX,
    ELL,
    STEP_INCH,
    STEP_METRE,
    STEP_MM,
    area,
    bounds,
    dae,
    dae_source,
    mesh_3mf,
    model_3mf,
    only_part,
    parts,
    read,
    refusal,
    step_ball,
    volume,
    zip_3mf,
)

TETRA = f'<object id="1" name="tip">{mesh_3mf()}</object>'


def test_3mf_components_across_files_with_a_unit_and_a_mirror(tmp_path):
    link = '<component objectid="1" p:path="/3D/Objects/b.model" transform="-1 0 0 0 1 0 0 0 1 0 0 0"/>'
    item = '<item objectid="1" transform="0 1 0 -1 0 0 0 0 1 10 0 0"/>'
    main = model_3mf(
        f'<object id="1"><components>{link}</components></object>', item, 'unit="inch" requiredextensions="p"'
    )
    scene = read(tmp_path, "a.3MF", zip_3mf(main, {"3D/objects/b.model": model_3mf(TETRA, "", 'unit="inch"')}))
    assert only_part(scene).name == "tip"
    assert bounds(scene) / 0.0254 == pytest.approx(np.array([[8, -1, 0], [10, 0, 3]]))
    assert volume(scene) == pytest.approx(0.0254**3)


def test_3mf_is_in_millimetres_unless_it_says_otherwise(tmp_path):
    assert read(tmp_path, "a.3mf", zip_3mf(model_3mf(TETRA, keys="")), default_unit=None).conversion.stored_unit == "mm"


def test_3mf_materials_colours_and_textures(tmp_path):
    colours, textured = mesh_3mf('pid="8" p1="0" p2="1" p3="1"'), mesh_3mf('pid="9" p1="0"')
    resources = (
        '<basematerials id="7"><base name="a" displaycolor="#000000"/><base name="red" displaycolor="#FF000033"/>'
        '</basematerials><colorgroup id="8"><color color="#00FF00"/><color color="#0000FF"/></colorgroup>'
        '<texture2d id="6" path="/t.png"/><texture2dgroup id="9" texid="6"><tex2coord u="0.5" v="1"/></texture2dgroup>'
        f'<object id="1" pid="7" pindex="1">{mesh_3mf()}</object>'
        f'<object id="2">{colours}</object><object id="3">{textured}</object>'
    )
    build = "".join(f'<item objectid="{number}"/>' for number in (1, 2, 3))
    scene = read(tmp_path, "a.3mf", zip_3mf(model_3mf(resources, build), {"t.png": b"pixels"}))
    plain, painted, mapped = parts(scene).values()
    red = scene.surfaces[plain.face_surfaces[0]]
    assert (red.name, red.base_colour, red.opacity) == ("red", (1, 0, 0), 0.2)
    assert painted.colours[0, :, :3].tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 1]]
    assert (mapped.uvs == [0.5, 1]).all()
    assert scene.surfaces[mapped.face_surfaces[0]].maps["base_colour"].data == b"pixels"


def test_3mf_printing_aids_are_left_out(tmp_path):
    model = model_3mf(
        f'{TETRA}<object id="2" type="support">{mesh_3mf()}</object>', '<item objectid="1"/><item objectid="2"/>'
    )
    blocker = '<volume firstid="2" lastid="3"><metadata key="volume_type" value="SupportBlocker"/></volume>'
    config = {"Metadata/Slic3r_PE_model.config": f'<config><object id="1">{blocker}</object></config>'}
    scene = read(tmp_path, "a.3mf", zip_3mf(model, config))
    assert len(only_part(scene).mesh.faces) == 2
    assert len(scene.findings) == 2


@pytest.mark.parametrize(
    ("model", "code"),
    [
        (model_3mf('<object id="1"><components><component objectid="1"/></components></object>'), "source_too_large"),
        (model_3mf(TETRA, keys='xmlns:b="urn:beamlattice" requiredextensions="b"'), "unsupported_format"),
        (model_3mf(TETRA, keys='unit="furlong"'), "malformed_source"),
        (model_3mf(TETRA.replace('z="3.0"', "")), "malformed_source"),
        (model_3mf(TETRA, build=""), "no_surface"),
    ],
    ids=range(5),
)
def test_3mf_refusals(tmp_path, model, code):
    assert refusal(tmp_path, "a.3mf", zip_3mf(model)).code == code


def test_dae_unit_up_axis_and_instanced_nodes(tmp_path):
    extra = (
        '<asset><unit meter="0,01"/><up_axis>X_UP</up_axis></asset>'
        f'<library_nodes><node id="g"><scale>2 2 2</scale>{DAE_INSTANCE}</node></library_nodes>'
    )
    nodes = (
        '<node name="a"><translate>10,0 0 0</translate><rotate>0 0 1 90</rotate><instance_node url="#g"/></node>'
        '<node name="b"><matrix>1 0 0 0 0 1 0 5 0 0 1 0 0 0 0 1</matrix><instance_node url="#g"/></node>'
    )
    scene = read(tmp_path, "a.dae", dae(nodes=nodes, extra=extra), up_axis=None)
    assert list(parts(scene)) == ["a", "b"]
    assert bounds(scene) * 100 == pytest.approx(np.array([[-9, -6, 0], [0, 0, 10]]))
    assert volume(scene) == pytest.approx(16e-6)


@pytest.mark.parametrize(
    ("tag", "content", "expected"),
    [
        ("polylist", "<vcount>6</vcount><p>0 1 2 3 4 5</p>", 3),
        ("polygons", "<p>0 1 2 3 4 5</p><p>1 2 3</p>", 3.5),
        ("polygons", "<ph><p>0 1 2 3 4 5</p><h>6 7 8 9 10 11</h></ph>", 2.97),
        ("trifans", "<p>4 5 0 1 2 3</p>", 3),
        ("tristrips", "<p>5 0 4 1</p><p>2 3 1 4</p>", 3),
    ],
)
def test_dae_primitives(tmp_path, tag, content, expected):
    points = np.vstack([ELL, ELL / 10 + [0.2, 0.2, 0]])
    assert area(read(tmp_path, "a.dae", dae(f"<{tag}>{DAE_VERTEX}{content}</{tag}>", points))) == pytest.approx(
        expected
    )


def test_dae_texture_and_shared_positions(tmp_path):
    effect = (
        '<newparam sid="f"><surface><init_from>image</init_from></surface></newparam>'
        '<newparam sid="s"><sampler2D><source>f</source></sampler2D></newparam>'
        '<technique><phong><diffuse><texture texture="s"/></diffuse>'
        "<transparent><color>1 1 1 0.5</color></transparent></phong></technique>"
    )
    image = '<library_images><image id="image"><init_from>file://my%20wood.png</init_from></image></library_images>'
    primitives = (
        f"{dae_source('uv', [[0, 0, 9], [0.5, 1, 9]])}<triangles>{DAE_VERTEX}<p>0 2 1</p></triangles>"
        f'<triangles material="m">{DAE_VERTEX}<input semantic="TEXCOORD" source="#uv" offset="1"/>'
        "<p>0 1 1 0 3 1</p></triangles>"
    )
    scene = read(tmp_path, "a.dae", dae(primitives, extra=image, effect=effect))
    part = only_part(scene)
    assert (part.mesh.faces.tolist(), part.face_surfaces.tolist()) == ([[0, 2, 1], [0, 1, 3]], [-1, 0])
    assert part.uvs[1].tolist() == [[0.5, 1], [0, 0], [0.5, 1]]
    assert "my wood.png" in scene.surfaces[0].maps["base_colour"].candidates
    assert scene.surfaces[0].opacity == 0.5


def test_dae_keeps_a_mesh_whose_material_is_broken(tmp_path):
    scene = read(tmp_path, "a.dae", dae().replace('url="#fx"', 'url="#gone"'))
    assert volume(scene) == pytest.approx(1)
    assert [finding.code for finding in scene.findings] == ["material_missing"]


@pytest.mark.parametrize(
    ("unit", "name", "metres"), [(STEP_MM, "mm", 1e-3), (STEP_INCH, "in", 0.0254), (STEP_METRE, "m", 1)]
)
def test_step_is_tessellated_in_its_own_unit(tmp_path, unit, name, metres):
    for override in (None, name):
        scene = read(tmp_path, "a.step", step_ball(2, unit), unit=override)
        assert (scene.conversion.stored_unit, only_part(scene).name) == (name, "ball")
        assert volume(scene) == pytest.approx(4 / 3 * np.pi * (2 * metres) ** 3, rel=0.002)


def test_step_has_no_up_axis(tmp_path):
    assert refusal(tmp_path, "a.stp", step_ball(2), up_axis=None).code == "up_axis_unknown"


def test_a_damaged_step_file_prints_nothing(tmp_path, capfd):
    assert "Open CASCADE" in refusal(tmp_path, "a.step", "ISO-10303-21;\nnonsense\nEND-ISO-10303-21;").message
    assert capfd.readouterr() == ("", "")
