import pytest

from tests.libraries import box_obj, items_of, write

URDF = '<robot name="r"><link name="a"><visual><geometry><mesh filename="{}"/></geometry></visual></link></robot>'


def library(root, model, mesh, others, **files):
    folder = model.rpartition("/")[0]
    meshes = dict.fromkeys([f"{folder}/{mesh}".lstrip("/"), *others], box_obj())
    return sorted(items_of(write(root, {model: URDF.format(mesh), **meshes, **files})))


@pytest.mark.parametrize(
    ("model", "mesh", "others", "names"),
    [
        ("7/mobility.urdf", "objs/a.obj", ["7/point_sample/points.ply", "7/objs/b.obj", "cup.obj"], ["7", "cup"]),
        ("mobility.urdf", "objs/a.obj", ["point_sample/points.ply"], ["mobility"]),
        ("arm/urdf/arm.urdf", "../meshes/a.obj", ["arm/meshes/old.obj", "arm/cup.obj"], ["arm", "cup"]),
        ("ur3/ur3.urdf", "visual/a.obj", ["ur3/collision/a.obj", "cup.obj"], ["cup", "ur3"]),
        ("a1_description/urdf/a1.urdf", "a.obj", ["a1_description/meshes/old.obj", "cup.obj"], ["a1", "cup"]),
        ("parts/arm.urdf", "a.obj", ["parts/cup.obj"], ["arm", "cup"]),
        ("arm.urdf", "meshes/a.obj", ["meshes/cup.obj"], ["arm", "cup"]),
    ],
)
def test_spare_files_belong_to_the_model_and_unrelated_ones_do_not(tmp_path, model, mesh, others, names):
    assert library(tmp_path, model, mesh, others) == names


@pytest.mark.parametrize("sheet", ["name,mass_kg\ncup,0.1\n", "name,source\ncup,7/cup.obj\n"])
def test_a_file_with_a_row_stays_an_item(tmp_path, sheet):
    assert library(tmp_path, "7/mobility.urdf", "a.obj", ["7/cup.obj"], **{"items.csv": sheet}) == ["7", "cup"]
    assert items_of(tmp_path)["cup"].problem is None
