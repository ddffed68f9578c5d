import pytest

from afb_dag.formats.references import is_model, referenced_files
from tests.formats.read.model_files import WEDGE_OBJ, mjcf, urdf, usda, write


def test_each_format_names_its_files_and_skips_the_missing(tmp_path):
    mesh = write(tmp_path / "arm/meshes/wedge.obj", WEDGE_OBJ)
    shapes = "".join(f'<mesh filename="package://arm/meshes/{name}.obj"/>' for name in ("gone", "wedge"))
    assert referenced_files(urdf(tmp_path / "arm/urdf", shapes)) == [mesh]
    part = write(
        tmp_path / "part.xml", '<mujoco><asset><mesh file="gone.stl"/><mesh file="wedge.obj"/></asset></mujoco>'
    )
    assert referenced_files(mjcf(tmp_path, "", '<compiler meshdir="arm/meshes"/><include file="part.xml"/>')) == [
        mesh,
        part,
    ]
    layer = usda(tmp_path, "", "layer.usda")
    assert referenced_files(usda(tmp_path, 'def "a" (references = [@./layer.usda@, @./gone.usda@, </b>]) {}')) == [
        layer
    ]


@pytest.mark.parametrize("name", ["a.urdf", "a.xml", "a.usda", "a.usd", "a.usdz", "a.stl"])
@pytest.mark.parametrize("text", [None, "", "\0junk", "<robot><link", '<mujoco><include file="a.xml"/></mujoco>'])
def test_a_broken_file_names_none(tmp_path, name, text):
    if text is not None:
        write(tmp_path / name, text)
    assert referenced_files(tmp_path / name) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<!-- <a> -->\n<mujoco/>", True),
        ('\n<?xml version="1.0"?><robot/>', True),
        ("<mujocoinclude/>", False),
        ("<package/>", False),
        ("", False),
    ],
)
def test_which_xml_files_are_models(tmp_path, text, expected):
    assert is_model(write(tmp_path / "a.xml", text)) == expected
