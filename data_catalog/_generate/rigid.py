"""The plain rigid examples: a textured crate, a mug, a bracket in millimetres and a scan with defects."""

from pathlib import Path

import numpy as np
import trimesh
from manifold3d import CrossSection, Manifold
from PIL import Image

CRATE = """\
# An example: a textured mesh. Without a stated mass, the material's density gives a proposal.
source: crate.obj
unit: m
up_axis: Z
material: plywood
tags: [example, container]
"""
MUG = """\
# An example: glTF declares metres and Y up, so neither is given. The mass is made up.
source: mug.glb
material: porcelain
mass: {kg: 0.31}
collider: {tolerance_mm: 2}
grasps: auto
tags: [example, container]
"""
SHEET = """\
name,source,unit,up_axis,material,tags,notes
bracket,bracket.stl,mm,Z,aluminium,example,An example of a CAD part in millimetres
scan,scan.ply,m,Z,abs,example,"An example of a scan with a hole, flipped and repeated faces, and a loose crumb"
"""


def write(root: Path) -> None:
    for name, manifest in (("crate", CRATE), ("mug", MUG)):
        (root / name).mkdir(exist_ok=True)
        (root / name / "item.yaml").write_text(manifest)
    (root / "items.csv").write_text(SHEET)
    _write_crate(root / "crate")
    _as_trimesh(_mug().scale((0.001,) * 3).rotate((-90, 0, 0))).export(root / "mug" / "mug.glb")
    _as_trimesh(_bracket()).export(root / "bracket.stl")
    _scan().export(root / "scan.ply")


def _as_trimesh(solid: Manifold) -> trimesh.Trimesh:
    mesh = solid.to_mesh64()
    return trimesh.Trimesh(np.array(mesh.vert_properties[:, :3]), np.array(mesh.tri_verts), process=False)


def _write_crate(folder: Path) -> None:
    outer = Manifold.cube((0.4, 0.3, 0.22), center=True).translate((0, 0, 0.11))
    inner = Manifold.cube((0.376, 0.276, 0.3), center=True).translate((0, 0, 0.162))
    grips = Manifold.cube((0.5, 0.11, 0.035), center=True).translate((0, 0, 0.17))
    mesh = _as_trimesh(outer - inner - grips)
    lines = ["mtllib crate.mtl", "usemtl planks", *("v {:.4f} {:.4f} {:.4f}".format(*point) for point in mesh.vertices)]
    for face, normal in zip(mesh.triangles, mesh.face_normals, strict=True):
        flat = np.delete(face, np.abs(normal).argmax(), axis=1) / 0.22
        lines += ["vt {:.4f} {:.4f}".format(*corner) for corner in flat]
    for index, face in enumerate(mesh.faces):
        lines.append("f " + " ".join(f"{vertex + 1}/{3 * index + corner + 1}" for corner, vertex in enumerate(face)))
    (folder / "crate.obj").write_text("\n".join(lines) + "\n")
    (folder / "crate.mtl").write_text("newmtl planks\nKd 1 1 1\nmap_Kd planks.png\n")
    rows, columns = np.indices((128, 128))
    grain = np.sin(rows * 1.3 + 3 * np.sin(columns * np.pi / 64 + rows // 32))
    shade = np.where(rows % 32 < 2, 0.45, 0.9 + 0.06 * np.round(grain * 2) / 2 + 0.03 * (rows // 32 % 2))
    Image.fromarray((shade[..., None] * [214, 170, 112]).astype(np.uint8)).save(folder / "planks.png")


def _mug() -> Manifold:
    ring = CrossSection.circle(5, quality=12).translate((25, 0)).revolve(quality=32)
    handle = ring.rotate((90, 0, 0)).translate((46, 0, 50))
    cup = Manifold.cylinder(95, 41, quality=48)
    return cup + handle - Manifold.cylinder(95, 37, quality=48).translate((0, 0, 6))


def _bracket() -> Manifold:
    angle = Manifold.cube((70, 40, 5)) + Manifold.cube((5, 40, 50))
    hole = Manifold.cylinder(20, 4.25, quality=24).translate((0, 0, -5))
    for y in (10, 30):
        angle -= hole.translate((52, y, 0)) + hole.rotate((0, 90, 0)).translate((0, y, 36))
    return angle


def _scan() -> trimesh.Trimesh:
    """A lumpy stone. Its underside is open, as where it stood on the scanner's table."""
    sphere = trimesh.creation.icosphere(subdivisions=3)
    x, y, z = sphere.vertices.T
    lumps = 1 + 0.12 * np.sin(3 * x + 1) * np.cos(2 * y) + 0.08 * np.sin(4 * z + 2 * x)
    vertices = sphere.vertices * lumps[:, None] * [0.055, 0.04, 0.03]
    vertices[:, 2] = np.maximum(vertices[:, 2] + 0.022, 0)
    faces = sphere.faces[sphere.triangles_center[:, 2] > -0.95].copy()
    faces[100:106] = faces[100:106, ::-1]
    stone = trimesh.Trimesh(vertices, np.vstack([faces, faces[300:303]]), process=False)
    crumb = trimesh.creation.box((0.002,) * 3).apply_translation((0.06, 0.02, 0.001))
    return trimesh.util.concatenate([stone, crumb])
