"""A link's collision shapes. URDF has no friction and no filters, so each engine's own tags state them."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from afb_dag.formats.urdf.write.origins import add_origin
from afb_dag.geometry.convex import convex_mesh
from afb_dag.geometry.encoding import obj_objects_bytes
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import shape_name
from afb_dag.model.markup import add, numbers
from afb_dag.model.materials import Contact
from afb_dag.model.shapes import Convex, Primitive

DRAKE_NAMESPACE = {"xmlns:drake": "http://drake.mit.edu"}
Members = Sequence[tuple[Convex, Contact]]


def is_mesh(shape: Convex) -> bool:
    """URDF has no capsule."""
    return not isinstance(shape, Primitive) or shape.kind == "capsule"


def add_collisions(link: Element, link_from_body: Floats, members: Members) -> dict[str, bytes]:
    """Returns the mesh files. Each hull has its own, since most engines make one hull of a whole file."""
    files = {}
    for index, (shape, contact) in enumerate(members):
        name = f"{link.get('name')}.{shape_name(index, shape)}"
        element = add(link, "collision", name=name)
        if isinstance(shape, Primitive) and not is_mesh(shape):
            add_origin(element, link_from_body @ shape.body_from_shape)
            add(add(element, "geometry"), shape.kind, **_primitive_size(shape))
        else:
            file = f"meshes/{name}.obj"
            files[file] = obj_objects_bytes({shape_name(index, shape): convex_mesh(shape)})
            add_origin(element, link_from_body)
            add(add(add(element, "geometry"), "mesh", filename=file), "drake:declare_convex")
        properties = add(element, "drake:proximity_properties")
        add(properties, "drake:mu_static", value=contact.static_friction)
        add(properties, "drake:mu_dynamic", value=contact.dynamic_friction)
    return files


def link_contact(members: Members) -> Contact:
    """For engines that have one contact for a link: that of most of its shapes."""
    commonest = Counter(contact.claim.id for _, contact in members).most_common(1)[0][0]
    return next(contact for _, contact in members if contact.claim.id == commonest)


def add_link_contact(robot: Element, link: Element, contact: Contact) -> None:
    """Bullet's tags, and Gazebo's."""
    bullet = add(link, "contact")
    add(bullet, "lateral_friction", value=contact.dynamic_friction)
    add(bullet, "restitution", value=contact.restitution)
    gazebo = add(robot, "gazebo", reference=link.get("name"))
    for direction in ("mu1", "mu2"):
        add(gazebo, direction).text = numbers(contact.dynamic_friction)


def add_filters(robot: Element, pairs: Sequence[tuple[str, str]]) -> None:
    """Drake's groups: one for each link, which ignores those of its partners."""
    groups = {}
    for link in dict.fromkeys(link for pair in pairs for link in pair):
        groups[link] = add(robot, "drake:collision_filter_group", name=link)
        add(groups[link], "drake:member", link=link)
    for first, second in pairs:
        add(groups[first], "drake:ignored_collision_filter_group", name=second)


def _primitive_size(shape: Primitive) -> dict[str, object]:
    if shape.kind == "box":
        return {"size": 2 * np.array(shape.size_m)}
    return {"radius": shape.size_m[0], "length": 2 * shape.size_m[1] if shape.kind == "cylinder" else None}
