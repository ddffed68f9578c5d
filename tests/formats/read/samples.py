"""Small files in each mesh format, and ways to read and measure them."""

import base64
import io
import json
import struct
import zipfile

import numpy as np
import pytest

from afb_dag.geometry.meshes import face_areas, scene_surface
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.settings.source import SourceSettings
from afb_dag.stages.source_geometry import source_geometry

TETRA_POINTS = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]], dtype=np.float32)
TETRA_FACES = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]])
"""A volume of 1."""
ELL = np.array([[2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0], [2, 0, 0]], dtype=float)
"""An area of 3, and a first corner from which a fan crosses the notch."""


def lines(prefix, rows):
    return "".join(f"{prefix}{' '.join(f'{value:g}' for value in row)}\n" for row in rows)


TETRA_OBJ = lines("v ", TETRA_POINTS) + lines("f ", TETRA_FACES + 1)
TETRA_OFF = "OFF\n4 4 0\n" + lines("", TETRA_POINTS) + lines("3 ", TETRA_FACES)


def read(folder, name, content, **settings):
    """The scene of a new file. By default its coordinates are taken as they are."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    source = SourceSettings(suffix=path.suffix, **{"default_unit": "m", "up_axis": "Z", **settings})
    return source_geometry(Files.around(path), source=source).record


def refusal(folder, name, content, **settings):
    with pytest.raises(InputError) as caught:
        read(folder, name, content, **settings)
    return caught.value.finding


def parts(scene):
    return {part.name: part for body in scene.bodies for part in body.parts}


def only_part(scene):
    (part,) = parts(scene).values()
    return part


def triangles(scene):
    mesh = scene_surface(scene)
    return mesh.vertices[mesh.faces]


def volume(scene):
    return np.linalg.det(triangles(scene)).sum() / 6


def area(scene):
    return face_areas(scene_surface(scene)).sum()


def bounds(scene):
    points = scene_surface(scene).vertices
    return np.array([points.min(axis=0), points.max(axis=0)])


def ascii_stl(name="tetra", offset=0):
    facets = (
        f"facet normal 0 0 0\n outer loop\n{lines('  vertex ', corners)} endloop\nendfacet\n"
        for corners in TETRA_POINTS[TETRA_FACES] + offset
    )
    return f"solid {name}\n{''.join(facets)}endsolid {name}\n"


def binary_stl(count=4):
    facets = (bytes(12) + corners.tobytes() + bytes(2) for corners in TETRA_POINTS[TETRA_FACES])
    return b"solid but binary".ljust(80) + struct.pack("<I", count) + b"".join(facets)


def ply(form, points, polygons, newline="\n"):
    """Each face has a byte before its corners and a red colour after them."""
    header = (
        f"ply\nformat {form} 1.0\nelement vertex {len(points)}\nproperty float x\nproperty float y\nproperty float z\n"
        f"element face {len(polygons)}\nproperty uchar flags\nproperty list uchar int vertex_indices\n"
        "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
    ).replace("\n", newline)
    rows = [[7, len(polygon), *polygon, 255, 0, 0] for polygon in polygons]
    if form == "ascii":
        return (header + lines("", points) + lines("", rows)).encode()
    order = ">" if "big" in form else "<"
    faces = b"".join(struct.pack(f"{order}BB{row[1]}i3B", *row) for row in rows)
    return header.encode() + np.asarray(points, dtype=f"{order}f4").tobytes() + faces


class GltfBuilder:
    """Starts as one node with the tetrahedron. Tests edit `root`, `node` and `primitive`."""

    def __init__(self):
        self.data = b""
        self.root = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": [], "scenes": [{"nodes": [0]}]}
        indices = self.accessor(TETRA_FACES.astype(np.uint16).reshape(-1, 1))
        self.primitive = {"attributes": {"POSITION": self.accessor(TETRA_POINTS)}, "indices": indices}
        self.node = {"mesh": 0, "name": "tetra"}
        self.root |= {"meshes": [{"primitives": [self.primitive]}], "nodes": [self.node]}

    def view(self, data, **keys):
        self.root["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **keys})
        self.data += data + bytes(-len(data) % 4)
        return len(self.root["bufferViews"]) - 1

    def accessor(self, rows, **keys):
        rows = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=np.float32)
        kind = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "float32": 5126}[rows.dtype.name]
        shape = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]]
        entry = {"bufferView": self.view(rows.tobytes()), "componentType": kind, "type": shape, "count": len(rows)}
        self.root["accessors"].append(entry | keys)
        return len(self.root["accessors"]) - 1

    def gltf(self, uri=None):
        uri = uri or f"data:application/octet-stream;base64,{base64.b64encode(self.data).decode()}"
        return json.dumps(self.root | {"buffers": [{"uri": uri, "byteLength": len(self.data)}]})

    def glb(self):
        text = json.dumps(self.root | {"buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN") + self.data
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def mesh_3mf(triangle_keys=""):
    points = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in TETRA_POINTS)
    faces = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}" {triangle_keys}/>' for a, b, c in TETRA_FACES)
    return f"<mesh><vertices>{points}</vertices><triangles>{faces}</triangles></mesh>"


def model_3mf(resources, build='<item objectid="1"/>', keys='unit="meter"'):
    return (
        f'<model {keys} xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02" '
        'xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06">'
        f"<resources>{resources}</resources><build>{build}</build></model>"
    )


def zip_3mf(model, others=()):
    link = '<Relationship Target="/3D/a.model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>'
    members = {"_rels/.rels": f"<Relationships>{link}</Relationships>", "3D/a.model": model, **dict(others)}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


DAE_VERTEX = '<input semantic="VERTEX" source="#v" offset="0"/>'
DAE_TETRA = f'<triangles material="m">{DAE_VERTEX}<p>{lines("", TETRA_FACES)}</p></triangles>'
DAE_INSTANCE = (
    '<instance_geometry url="#g"><bind_material><technique_common><instance_material symbol="m" target="#paint"/>'
    "</technique_common></bind_material></instance_geometry>"
)


def dae_source(name, rows):
    return (
        f'<source id="{name}"><float_array>{lines("", rows)}</float_array>'
        f'<technique_common><accessor stride="{len(rows[0])}"/></technique_common></source>'
    )


def dae(primitives=DAE_TETRA, points=TETRA_POINTS, nodes=f"<node>{DAE_INSTANCE}</node>", extra="", effect=""):
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema">{extra}
<library_effects><effect id="fx"><profile_COMMON>{effect}</profile_COMMON></effect></library_effects>
<library_materials><material id="paint"><instance_effect url="#fx"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>{dae_source("p", points)}
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{primitives}</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


STEP_MM = "(LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.))"
STEP_METRE = "(LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT($,.METRE.))"
STEP_INCH = "(CONVERSION_BASED_UNIT('INCH',#31) LENGTH_UNIT() NAMED_UNIT(#33))"


def step_ball(radius, unit=STEP_MM):
    return f"""ISO-10303-21;
HEADER;FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));ENDSEC;
DATA;
#1=APPLICATION_CONTEXT('');#2=PRODUCT_CONTEXT('',#1,'mechanical');#3=PRODUCT('ball','ball','',(#2));
#4=PRODUCT_DEFINITION_FORMATION('','',#3);#5=PRODUCT_DEFINITION_CONTEXT('part definition',#1,'design');
#6=PRODUCT_DEFINITION('','',#4,#5);#7=PRODUCT_DEFINITION_SHAPE('','',#6);#8=SHAPE_DEFINITION_REPRESENTATION(#7,#9);
#9=ADVANCED_BREP_SHAPE_REPRESENTATION('',(#10),#20);#10=MANIFOLD_SOLID_BREP('',#11);#11=CLOSED_SHELL('',(#12));
#12=ADVANCED_FACE('',(#13),#17,.T.);#13=FACE_BOUND('',#14,.T.);#14=VERTEX_LOOP('',#15);#15=VERTEX_POINT('',#16);
#16=CARTESIAN_POINT('',(0.,0.,-{radius:.3f}));#17=SPHERICAL_SURFACE('',#18,{radius:.3f});
#18=AXIS2_PLACEMENT_3D('',#19,$,$);#19=CARTESIAN_POINT('',(0.,0.,0.));
#20=(GEOMETRIC_REPRESENTATION_CONTEXT(3) GLOBAL_UNIT_ASSIGNED_CONTEXT((#21,#30)) REPRESENTATION_CONTEXT('',''));
#21=(NAMED_UNIT(*) PLANE_ANGLE_UNIT() SI_UNIT($,.RADIAN.));
#32={STEP_MM};#31=LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),#32);#33=DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.);
#30={unit};
ENDSEC;
END-ISO-10303-21;
"""
