"""Text files as editors and other exporters save them."""

import json
import re
import unicodedata

import pytest

from afb_dag.library.starter import start_library
from tests.formats.read.samples import GltfBuilder, dae, mesh_3mf, model_3mf, only_part, read, refusal, volume, zip_3mf
from tests.libraries import add_box, items_of, write


def test_gltf_integers_may_have_a_decimal_point(tmp_path):
    text = re.sub(r"(?<=[\[ ])(\d+)(?=[,\]}])", r"\1.0", GltfBuilder().gltf())
    assert '"mesh": 0.0' in text
    assert volume(read(tmp_path, "a.gltf", text)) == pytest.approx(1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_gltf_in_each_encoding(tmp_path, encoding):
    text = GltfBuilder().gltf().replace("tetra", "Tür")
    assert only_part(read(tmp_path, "a.gltf", text.encode(encoding))).name == "Tur"


@pytest.mark.parametrize("value", [None, float("nan"), float("inf")])
def test_a_gltf_transform_that_is_no_number_is_named(tmp_path, value):
    root = json.loads(GltfBuilder().gltf())
    root["nodes"][0]["translation"] = [value, 0, 0]
    assert "node tetra has a transform" in refusal(tmp_path, "a.gltf", json.dumps(root)).message


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ('#usda 1.0\ndef Cube "Tür" {}\n'.encode("cp1252"), "not in UTF-8"),
        ('#usda 1.0\ndef Cube "a" {}\n'.encode("utf-8-sig"), "without the BOM"),
        (b"#usda 1.0\r" + b'def Cube "a" {}\r' * 999, "layer version"),
        (b'#usda 1.0\ndef Cube "a" {} stray\n', "layer:2:"),
    ],
    ids=range(4),
)
def test_usda_that_usd_refuses_gets_a_short_cause(tmp_path, data, said):
    message = refusal(tmp_path, "a.usda", data).message
    assert said in message
    assert len(message) < 400
    assert "pxr" not in message


def test_a_material_is_the_same_in_each_unicode_form(tmp_path):
    found = []
    for defined, used in (("NFC", "NFC"), ("NFC", "NFD"), ("NFD", "NFC")):
        library = f"materials: {{{unicodedata.normalize(defined, 'hêtre')}: {{like: oak, source: example}}}}"
        add_box(write(tmp_path, {"library.yaml": library}), "a", f"material: {unicodedata.normalize(used, 'hêtre')}")
        found.append(items_of(tmp_path)["a"])
    assert list(found[0].settings["custom_materials"]) == ["hêtre"]
    assert len({item.checksum for item in found}) == 1


def test_init_gives_no_size_for_a_model_that_lacks_a_mesh(tmp_path):
    shapes = '<visual><geometry><box size="1 2 3"/></geometry></visual><visual><geometry>{}</geometry></visual>'
    robot = f'<robot name="r"><link name="a">{shapes}</link></robot>'
    write(tmp_path, {"a.urdf": robot.format('<mesh filename="b.stl"/>'), "b.urdf": robot.format('<box size="1 1 1"/>')})
    start_library(tmp_path)
    assert ["1 x 2 x 3 m" in row for row in (tmp_path / "items.csv").read_text().splitlines()[1:]] == [False, True]


@pytest.mark.parametrize(("word", "height"), [("3", 3), ("+3,5", 3.5), ("3e0", 3), ("three", None)])
def test_a_long_collada_array_is_read_as_a_short_one_is(tmp_path, word, height):
    source = dae()
    text = re.sub(r"3(\.0)?\s*</float_array>", f"{word}{' 0 0 0' * 2000}</float_array>", source, count=1)
    assert text != source
    if height:
        assert volume(read(tmp_path, "a.dae", text)) == pytest.approx(height / 3)
    else:
        assert "not a number" in refusal(tmp_path, "a.dae", text).message


@pytest.mark.parametrize("spelling", ["z='3' y='0' x='0'", 'x=" 0 " y="+0" z="3e0"', 'x="0" y="0" p:z="9"\nz = "3"'])
def test_3mf_attributes_in_any_order_and_spelling(tmp_path, spelling):
    mesh, changes = re.subn(r'x="0(.0)?" y="0(.0)?" z="3(.0)?"', spelling, mesh_3mf())
    assert changes == 1
    assert volume(
        read(tmp_path, "a.3mf", zip_3mf(model_3mf(f'<object id="1">{mesh}</object>')), unit="m")
    ) == pytest.approx(1)
