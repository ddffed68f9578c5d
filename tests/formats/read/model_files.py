"""Small URDF, MJCF and USD files for the importers' tests."""

import numpy as np
import pytest

from afb_dag.formats.absent_meshes import without_absent_meshes
from afb_dag.formats.reading import read_file
from afb_dag.geometry.meshes import scene_surface
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files

WEDGE_POINTS = np.array([[0.0, 0.0, 0.0], [0.1, 0.0, 0.0], [0.0, 0.2, 0.0], [0.0, 0.0, 0.3]])
WEDGE_FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
WEDGE_OBJ = "".join(f"v {x} {y} {z}\n" for x, y, z in WEDGE_POINTS) + "".join(
    f"f {a} {b} {c}\n" for a, b, c in WEDGE_FACES + 1
)
USD_HEADER = '#usda 1.0\n(\n metersPerUnit = 1\n upAxis = "Z"\n)\n'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def read(path, variants=None):
    return without_absent_meshes(read_file(path, Files.around(path), variants).scene, ())


def urdf(folder, body, name="model.urdf"):
    return write(folder / name, f'<robot name="test">\n{body}\n</robot>')


def mjcf(folder, world, rest="", name="model.xml"):
    return write(folder / name, f"<mujoco>\n{rest}\n<worldbody>\n{world}\n</worldbody>\n</mujoco>")


def usda(folder, body, name="model.usda", header=USD_HEADER):
    return write(folder / name, header + body)


def refusal(path, files=None, variants=None):
    with pytest.raises(InputError) as caught:
        without_absent_meshes(read_file(path, files or Files.around(path), variants).scene, ())
    return caught.value.finding


def in_library(path, library):
    return Files(path.parent, path.name, allowed=[str(library.resolve())])


def bodies(scene):
    return {body.name: body for body in scene.bodies}


def joints(scene):
    return {joint.name: joint for joint in scene.mechanism.joints}


def codes(scene):
    return {finding.code for finding in scene.findings}


def said(scene):
    return " ".join(finding.message for finding in scene.findings)


def bounds(scene):
    points = scene_surface(scene).vertices
    return np.array([points.min(axis=0), points.max(axis=0)])


def volume(scene):
    mesh = scene_surface(scene)
    return np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6


def spaced(values):
    return " ".join(map(repr, np.ravel(values).tolist()))
