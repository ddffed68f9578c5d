"""An item as the three.js viewer takes it: JSON, with arrays in base64 and everything in its body's frame."""

import base64
import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from afb_dag.geometry.canonical import compact
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.distance import MeshQueries
from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import box_corners, concatenate
from afb_dag.geometry.render.drawing import heat, palette
from afb_dag.geometry.triangles import centres, longest_side
from afb_dag.model.arrays import Mesh
from afb_dag.model.colliders import Collider
from afb_dag.model.joints import Mechanism
from afb_dag.model.look import Surface
from afb_dag.model.mass import Inertial, MassRecord
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.solids import RepairedMesh
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.collision.picture import error_fields
from afb_dag.physics.mass.inertia import principal_axes
from afb_dag.report.heat import corner_errors
from afb_dag.report.markers import Marker
from afb_dag.report.page_item import PageItem
from afb_dag.report.viewer_joints import joint_data, posable, solved_pose

_TEXTURE_PX = 1024
_SCALE_STOPS = 5
_ON_SURFACE = 1e-5
"""As a share of the body's size."""
_DISPLAY_GAMMA = 2.2
_ELLIPSOID_FACTOR = 2.5
"""A solid ellipsoid's moment about one axis is a fifth of its mass times the squares of the other two radii."""
Data = dict[str, Any]


def viewer_data(item: PageItem, markers: Sequence[Marker]) -> Data:
    scene: Scene = item.record("source_geometry")
    linkage = posable(scene, item.record("mechanism", Mechanism()))
    colours = [f"rgb({r} {g} {b})" for r, g, b in np.rint(255 * heat(np.linspace(0, 1, _SCALE_STOPS))).astype(int)]
    return {
        "surfaces": [_surface(item, surface) for surface in item.record("mtl_layer", ())],
        "bodies": [_body(item, body) for body in scene.bodies],
        "markers": [_marker(marker, linkage) for marker in markers],
        "scale": {"top_mm": 1000 * _largest_error_m(item), "colours": colours},
        **joint_data(linkage),
    }


def _marker(marker: Marker, linkage: Linkage) -> Data:
    """One without a point goes in the middle of its body."""
    spot = marker.spot
    parts = [part for body in linkage.scene.bodies if body.name == spot.body for part in body.parts]
    corners = box_corners(np.vstack([part.mesh.vertices for part in parts] or [np.zeros(3)]))
    return {
        **{key: getattr(marker, key) for key in ("text", "tone", "layer")},
        "body": spot.body,
        "point": spot.point_m or corners.mean(axis=0),
        "coordinates": solved_pose(linkage, dict(spot.coordinates)) if spot.coordinates else None,
    }


def _largest_error_m(item: PageItem) -> float:
    """The top of the heat maps' scale, which all bodies share."""
    figures = item.results["collider_validation"].figures if "collider_validation" in item.results else {}
    return float(figures.get("collider_error_mm", 0)) / 1000


def _packed(values: ArrayLike, dtype: str) -> str:
    return base64.b64encode(np.asarray(values).astype(dtype).tobytes()).decode()


def _mesh(mesh: Mesh, face_colours: ArrayLike | None = None) -> Data:
    data = {"points": _packed(mesh.vertices, "<f4"), "faces": _packed(mesh.faces, "<u4")}
    return data if face_colours is None else data | {"colours": _packed(np.asarray(face_colours)[:, :3] * 255, "u1")}


def _surface(item: PageItem, surface: Surface) -> Data:
    data: Data = {"colour": surface.base_colour, "opacity": surface.opacity}
    if texture := surface.maps.get("base_colour"):
        # WebGL takes no image from a file: address, so it travels in the script.
        image = Image.open(io.BytesIO(item.results["mtl_layer"].files[texture.name])).convert("RGB")
        image.thumbnail((_TEXTURE_PX, _TEXTURE_PX))
        image.save(buffer := io.BytesIO(), "JPEG", quality=85)
        address = f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
        data |= {"image": address, "repeat": texture.uv_scale, "offset": texture.uv_offset}
    return data


def _body(item: PageItem, body: Body) -> Data:
    markers = item.evidence("mesh_validation").get("markers", ())
    data: Data = {
        "name": body.name,
        "frame": body.item_from_body,
        "pieces": [piece for part in body.parts for piece in _pieces(part)],
        "defects": [m["point_m"] for m in markers if m["body"] == body.name and not m["is_repair"]],
        "repairs": [m["point_m"] for m in markers if m["body"] == body.name and m["is_repair"]],
        "grasps": [
            {"frame": grasp.body_from_grasp, "width": max(grasp.opening_m, grasp.width_m), "passed": grasp.passed}
            for grasp in item.record("grasps", ())
            if grasp.body == body.name and not grasp.in_reserve
        ],
    }
    if collider := item.record("collider", {}).get(body.name):
        data["hulls"] = _hulls(collider)
    if repaired := item.record("repaired_mesh", {}).get(body.name):
        if patch := _patch(repaired):
            data["patch"] = _mesh(patch)
        if collider and (evidence := item.evidence("collider_validation").get(body.name)):
            data |= _heat_maps(repaired.source, collider, evidence["measured"], _largest_error_m(item))
    if mass := item.record("mass_record", MassRecord()).bodies.get(body.name):
        data["inertia"] = _inertia(mass.inertial)
    return data


def _pieces(part: Part) -> Iterator[Data]:
    """The part's faces, split by their surface."""
    surfaces = np.full(len(part.mesh.faces), -1) if part.face_surfaces is None else part.face_surfaces
    for surface in np.unique(surfaces):
        chosen = surfaces == surface
        used, faces = np.unique(part.mesh.faces[chosen], return_inverse=True)
        colours = (
            None if part.colours is None else np.clip(part.colours[chosen].mean(axis=1), 0, 1) ** (1 / _DISPLAY_GAMMA)
        )
        piece = _mesh(Mesh(part.mesh.vertices[used], faces), colours) | {"surface": int(surface)}
        yield piece if part.uvs is None else piece | {"uvs": _packed(part.uvs[chosen], "<f4")}


def _hulls(collider: Collider) -> Data:
    shapes = [convex_mesh(shape, segments=24) for shape in collider.shapes]
    colours = np.repeat(palette(len(shapes)), [len(shape.faces) for shape in shapes], axis=0)
    return _mesh(concatenate(shapes), colours)


def _heat_maps(source: Mesh, collider: Collider, measured: Data, top_m: float) -> Iterator[tuple[str, Data]]:
    excess, missing = error_fields(source, collider)
    for layer, field, direction in (("colliderError", excess, "excess"), ("surfaceError", missing, "missing")):
        mesh, errors = corner_errors(field, measured[direction])
        yield layer, _mesh(mesh) | {"shares": _packed(np.rint(255 * errors / (top_m or 1)), "u1")}


def _patch(repaired: RepairedMesh) -> Mesh | None:
    """The faces of the solid that lie off the source."""
    if repaired.solid is None or not repaired.claims:
        return None
    solid = repaired.solid.mesh
    added = MeshQueries(repaired.source).distance(centres(solid)) > _ON_SURFACE * longest_side(solid)
    return compact(Mesh(solid.vertices, solid.faces[added])) if added.any() else None


def _inertia(inertial: Inertial) -> Data:
    """The solid ellipsoid that has the same mass and inertia."""
    moments, axes = principal_axes(inertial.inertia_kg_m2)
    radii = np.sqrt(np.maximum(_ELLIPSOID_FACTOR * (moments.sum() - 2 * moments) / inertial.mass_kg, 0))
    return {"frame": frame(axes, inertial.centre_m), "radii": radii}
