"""Every combination of compression and quantisation gives the same shape, or an error."""

import DracoPy
import meshoptimizer
import numpy as np
import pytest

from tests.formats.read.samples import TETRA_FACES, TETRA_POINTS, GltfBuilder, bounds, read, refusal

KINDS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123}


def quantised(kind, normalised, compression, normalised_bounds=False):
    """The tetrahedron as integers that fill the type's range, under a node that scales them back."""
    largest = np.iinfo(kind).max
    integers = np.rint(TETRA_POINTS / 3 * largest).astype(kind)
    model = GltfBuilder()
    model.node["scale"] = [3 if normalised else 3 / largest] * 3
    stated = integers / largest if normalised_bounds else integers
    accessor = {"componentType": KINDS[kind], "normalized": normalised, "type": "VEC3", "count": 4}
    accessor |= {"min": stated.min(axis=0).tolist(), "max": stated.max(axis=0).tolist()}
    padded = np.c_[integers, integers[:, :1]]
    stride = padded.strides[0]
    if compression == "none":
        accessor["bufferView"] = model.view(padded.tobytes(), byteStride=stride)
    elif compression == "meshopt":
        packed = meshoptimizer.encode_vertex_buffer(padded.view(np.uint8), 4, stride)
        accessor["bufferView"] = model.view(bytes(packed), byteStride=stride)
        view = model.root["bufferViews"][-1]
        view["extensions"] = {"EXT_meshopt_compression": view | {"mode": "ATTRIBUTES", "count": 4}}
    else:
        points = integers / largest if compression == "draco fractions" else integers
        as_integers = {5: integers.astype(np.uint16)} if compression == "draco integers" else None
        packed = DracoPy.encode(points.astype(np.float32), TETRA_FACES, 20, generic_attributes=as_integers)
        attributes = DracoPy.decode(packed).attributes
        position = 5 if as_integers else attributes[0]["unique_id"]
        draco = {"bufferView": model.view(packed), "attributes": {"POSITION": position}}
        model.primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    model.root["accessors"][model.primitive["attributes"]["POSITION"]] = accessor
    return model


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("compression", ["none", "meshopt", "draco floats", "draco integers"])
def test_the_size_survives(tmp_path, kind, normalised, compression):
    scene = read(tmp_path, "a.glb", quantised(kind, normalised, compression).glb())
    assert bounds(scene)[1] == pytest.approx([1, 2, 3], abs=0.02)
    assert scene.findings == ()


@pytest.mark.parametrize("normalised_bounds", [False, True])
def test_draco_may_hold_the_fractions_themselves(tmp_path, normalised_bounds):
    scene = read(tmp_path, "a.glb", quantised("int16", True, "draco fractions", normalised_bounds).glb())
    assert bounds(scene)[1] == pytest.approx([1, 2, 3], abs=1e-3)


def test_decoded_points_that_miss_their_bounds_are_refused(tmp_path):
    assert "cannot be trusted" in refusal(tmp_path, "a.glb", quantised("int16", False, "draco fractions").glb()).message


def test_plain_points_that_miss_their_bounds_are_reported(tmp_path):
    model = GltfBuilder()
    model.root["accessors"][1] |= {"min": [0, 0, 0], "max": [1, 1, 1]}
    assert [finding.code for finding in read(tmp_path, "a.glb", model.glb()).findings] == ["bounds_differ"]
