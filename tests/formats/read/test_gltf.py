import DracoPy
import meshoptimizer
import numpy as np
import pytest

from afb_dag.geometry.frames import frame
from tests.formats.read.samples import (
    TETRA_FACES,
    TETRA_POINTS,
    GltfBuilder,
    bounds,
    only_part,
    parts,
    read,
    refusal,
    triangles,
    volume,
)

QUARTER_TURN_Z = [0, 0, 0.5**0.5, 0.5**0.5]


@pytest.fixture
def model():
    return GltfBuilder()


def test_the_three_containers_agree(tmp_path, model):
    (tmp_path / "my data.bin").write_bytes(model.data)
    for name, content in (("a.glb", model.glb()), ("a.gltf", model.gltf()), ("b.gltf", model.gltf("my%20data.bin"))):
        assert triangles(read(tmp_path, name, content)).tolist() == TETRA_POINTS[TETRA_FACES].tolist()


def test_nested_mirrored_and_unused_nodes(tmp_path, model):
    model.node |= {"scale": [-2, 1, 1], "translation": [0, 0, 1]}
    parent = {"children": [0], "rotation": QUARTER_TURN_Z}
    moved = {"mesh": 0, "name": "tetra", "matrix": frame(position=(5, 0, 0)).T.ravel().tolist()}
    model.root["nodes"] += [parent, moved, {"mesh": 0}, {"mesh": 0, "scale": [0, 0, 0]}]
    model.root["scenes"][0]["nodes"] = [1, 2, 4]
    scene = read(tmp_path, "a.glb", model.glb())
    assert list(parts(scene)) == ["tetra", "tetra_2"]
    assert bounds(scene) == pytest.approx(np.array([[-2, -2, 0], [6, 2, 4]]))
    assert volume(scene) == pytest.approx(3)


def test_quantised_interleaved_and_sparse_positions(tmp_path, model):
    padded = np.c_[TETRA_POINTS * 85, [9] * 4].astype(np.uint8)
    sparse = {
        "count": 1,
        "indices": {"bufferView": model.view(bytes([1])), "componentType": 5121},
        "values": {"bufferView": model.view(bytes([255, 0, 0]))},
    }
    model.primitive["attributes"]["POSITION"] = model.accessor(padded, type="VEC3", normalized=True, sparse=sparse)
    model.root["bufferViews"][-1]["byteStride"] = 4
    assert bounds(read(tmp_path, "a.glb", model.glb()))[1] == pytest.approx([1, 2 / 3, 1])


@pytest.mark.parametrize(("mode", "indices"), [(5, [0, 2, 1, 3, 0, 2]), (6, [0, 2, 1, 3, 2])])
def test_strips_and_fans_face_outward(tmp_path, model, mode, indices):
    model.primitive |= {"mode": mode, "indices": model.accessor(np.array(indices, dtype=np.uint8)[:, None])}
    found = triangles(read(tmp_path, "a.glb", model.glb()))
    assert len(found) == len(indices) - 2
    assert (np.linalg.det(found - TETRA_POINTS.mean(axis=0)) > 0).all()


def test_draco(tmp_path, model):
    packed = DracoPy.encode(TETRA_POINTS, TETRA_FACES, quantization_bits=20)
    for accessor in model.root["accessors"]:
        del accessor["bufferView"]
    draco = {"bufferView": model.view(packed), "attributes": {"POSITION": 0}}
    model.primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    assert volume(read(tmp_path, "a.glb", model.glb())) == pytest.approx(1, abs=1e-4)
    draco["bufferView"] = model.view(b"not Draco at all")
    assert "Draco" in refusal(tmp_path, "a.glb", model.glb()).message


def test_meshopt_with_a_filter(tmp_path, model):
    # The exponential filter holds an 8-bit exponent above a 24-bit mantissa: here, twice the value times 2^-1.
    words = (TETRA_POINTS * 2).astype(np.uint32) | 0xFF000000
    packed = (
        (meshoptimizer.encode_index_buffer(TETRA_FACES.ravel().astype(np.uint32), 12, 4), "TRIANGLES", 12, 2, "NONE"),
        (meshoptimizer.encode_vertex_buffer(words, 4, 12), "ATTRIBUTES", 4, 12, "EXPONENTIAL"),
    )
    views = model.root["bufferViews"]
    for view, (data, mode, count, stride, kind) in zip(views[:2], packed, strict=True):
        keys = views[model.view(data)] | {"mode": mode, "count": count, "byteStride": stride, "filter": kind}
        view |= {"buffer": 1, "extensions": {"EXT_meshopt_compression": keys}}
    assert volume(read(tmp_path, "a.glb", model.glb())) == pytest.approx(1)


def test_morph_weights_skins_and_gpu_instances_shape_the_rest_pose(tmp_path, model):
    model.primitive["targets"] = [{"POSITION": model.accessor(TETRA_POINTS)}]
    model.root["meshes"][0]["weights"] = [0.5]
    copies = {"attributes": {"TRANSLATION": model.accessor([[0, 0, 0], [0, 0, 1]])}}
    model.node["extensions"] = {"EXT_mesh_gpu_instancing": copies}
    assert bounds(read(tmp_path, "a.glb", model.glb()))[1].tolist() == [1.5, 3, 5.5]

    model.node |= {"extensions": {}, "weights": [0], "skin": 0, "scale": [9, 9, 9]}
    model.root["nodes"].append({"translation": [3, 0, 0]})
    unbind = model.accessor([frame(position=(-1, 0, 0)).T.ravel()])
    model.root["skins"] = [{"joints": [1], "inverseBindMatrices": unbind}]
    weights, joints = model.accessor([[1, 0, 0, 0]] * 4), model.accessor(np.zeros((4, 4), dtype=np.uint8))
    model.primitive["attributes"] |= {"JOINTS_0": joints, "WEIGHTS_0": weights}
    assert bounds(read(tmp_path, "a.glb", model.glb())).tolist() == [[2, 0, 0], [3, 2, 3]]


def test_a_material_with_texture_transforms(tmp_path, model):
    def slot(**moved):
        return {"index": 0, "texCoord": 1, "extensions": {"KHR_texture_transform": moved}}

    turned = {"offset": [0, 1], "rotation": np.pi / 2}
    model.root |= {"images": [{"bufferView": model.view(b"pixels")}], "samplers": [{"wrapS": 33071}]}
    model.root["textures"] = [{"source": 0, "sampler": 0}]
    model.root["materials"] = [
        {
            "pbrMetallicRoughness": {
                "baseColorTexture": slot(**turned, scale=[0.5, 0.5]),
                "metallicRoughnessTexture": slot(**turned),
            },
            "normalTexture": slot(),
            "occlusionTexture": {"index": 0},
            "alphaMode": "MASK",
        }
    ]
    model.primitive["material"] = 0
    model.primitive["attributes"]["TEXCOORD_1"] = model.accessor([[1, 0]] * 4)
    scene = read(tmp_path, "a.glb", model.glb())
    maps = scene.surfaces[0].maps
    # The extension's own example: this transform shows the image's lower left quarter, turned clockwise.
    assert only_part(scene).uvs[0, 0] == pytest.approx([0, 0.5])
    channels = {kind: texture.channels for kind, texture in maps.items()}
    assert channels == {"base_colour": "rgb", "opacity": "a", "roughness": "g", "metallic": "b"}
    assert (maps["metallic"].uv_scale, maps["metallic"].uv_offset) == ((2, 2), (0, 0))
    assert (maps["opacity"].data, maps["opacity"].wrap) == (b"pixels", ("clamp", "repeat"))
    assert scene.surfaces[0].opacity_threshold == 0.5
    assert [finding.code for finding in scene.findings] == ["source_content_ignored"] * 2


def test_vertex_colours_take_the_factor_and_other_primitives_their_own_colour(tmp_path, model):
    model.root["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": [0.5, 1, 0, 1]}}]
    model.primitive["material"] = 0
    painted = model.primitive["attributes"] | {"COLOR_0": model.accessor([[0.5, 0.5, 0.5]] * 4)}
    model.root["meshes"][0]["primitives"].append(model.primitive | {"attributes": painted})
    colours = only_part(read(tmp_path, "a.glb", model.glb())).colours
    assert colours[[0, 4], 0].tolist() == [[0.5, 1, 0, 1], [0.25, 0.5, 0, 1]]


@pytest.mark.parametrize(
    ("where", "change", "code"),
    [
        ("root", {"extensionsRequired": ["ACME_geometry"]}, "unsupported_format"),
        ("root", {"asset": {"version": "1.0"}}, "malformed_source"),
        ("root", {"accessors": [{}, {}]}, "malformed_source"),
        ("node", {"children": [0]}, "source_too_large"),
        ("node", {"mesh": -1}, "malformed_source"),
        ("primitive", {"mode": 0}, "point_cloud"),
    ],
)
def test_refusals(tmp_path, model, where, change, code):
    getattr(model, where).update(change)
    assert refusal(tmp_path, "a.glb", model.glb()).code == code


def test_a_missing_buffer_is_named(tmp_path, model):
    assert "gone.bin" in refusal(tmp_path, "a.gltf", model.gltf("gone.bin")).message
