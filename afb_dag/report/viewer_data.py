"""An item as the three.js viewer takes it: JSON, with arrays in base64 and everything in its body's frame."""

import base64
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.frames import frame
from afb_dag.geometry.meshes import concatenate
from afb_dag.geometry.render.drawing import palette
from afb_dag.model.arrays import Mesh
from afb_dag.model.colliders import Collider
from afb_dag.model.joints import Mechanism
from afb_dag.model.look import Surface
from afb_dag.model.mass import Inertial, MassRecord
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.contract import check_contract
from afb_dag.physics.articulation.kinematics import joint_line, moving_joints
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.collision.picture import heat_maps
from afb_dag.physics.mass.inertia import principal_axes
from afb_dag.report.page_item import PageItem

_TEXTURE_PX = 1024
_SLIDER_STEPS = 60
_DISPLAY_GAMMA = 2.2
_ELLIPSOID_FACTOR = 2.5
"""A solid ellipsoid's moment about one axis is a fifth of its mass times the squares of the other two radii."""
Data = dict[str, Any]


def viewer_data(item: PageItem) -> Data | None:
    scene: Scene | None = item.record("source_geometry")
    if scene is None:
        return None
    mechanism = item.record("mechanism", Mechanism())
    sound = not any(finding.severity == "error" for finding in check_contract(scene, mechanism, JointThresholds()))
    return {
        "surfaces": [_surface(item, surface) for surface in item.record("mtl_layer", ())],
        "bodies": [_body(item, body) for body in scene.bodies],
        **_mechanism(scene, mechanism if sound else Mechanism()),
    }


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
        data |= _collider(item.record("repaired_mesh")[body.name].source, collider)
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


def _collider(source: Mesh, collider: Collider) -> Data:
    shapes = [convex_mesh(shape, segments=24) for shape in collider.shapes]
    colours = np.repeat(palette(len(shapes)), [len(shape.faces) for shape in shapes], axis=0)
    on_collider, on_surface = heat_maps(source, collider)
    return {
        "hulls": _mesh(concatenate(shapes), colours),
        "colliderError": _mesh(on_collider.mesh, on_collider.colour),
        "surfaceError": _mesh(on_surface.mesh, on_surface.colour),
    }


def _inertia(inertial: Inertial) -> Data:
    """The solid ellipsoid that has the same mass and inertia."""
    moments, axes = principal_axes(inertial.inertia_kg_m2)
    radii = np.sqrt(np.maximum(_ELLIPSOID_FACTOR * (moments.sum() - 2 * moments) / inertial.mass_kg, 0))
    return {"frame": frame(axes, inertial.centre_m), "radii": radii}


def _mechanism(scene: Scene, mechanism: Mechanism) -> Data:
    """Each joint's line, and for each slider every coordinate along its range, so that loops and mimics follow."""
    joints = []
    for joint in mechanism.joints:
        anchor, axis = joint_line(scene, joint)
        joints.append(
            {key: getattr(joint, key) for key in ("name", "kind", "parent", "child")} | {"anchor": anchor, "axis": axis}
        )
    if not moving_joints(mechanism):
        return {"joints": joints, "sliders": [], "rest": {}}
    linkage = Linkage(scene, mechanism)
    rest = linkage.solve(linkage.rest)
    sliders = []
    for driver in linkage.drivers:
        values = np.linspace(*linkage.ranges[driver], _SLIDER_STEPS + 1)
        solved = linkage.solve({**linkage.rest, driver: values})
        moved = {name: q for name, q in solved.items() if np.ndim(q) and np.ptp(q) > 0}
        sliders.append({"name": driver, "values": values, "coordinates": moved})
    return {"joints": joints, "sliders": sliders, "rest": rest}
