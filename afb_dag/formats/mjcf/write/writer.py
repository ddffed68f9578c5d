"""An item as MJCF. The XML is written directly, because MjSpec's own output rounds to six digits."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.bodies import add_bodies
from afb_dag.formats.mjcf.write.contacts import add_colliders, add_contact_rules
from afb_dag.formats.mjcf.write.joints import add_actuators, add_constraints, add_joint
from afb_dag.formats.mjcf.write.looks import add_materials, add_visuals
from afb_dag.formats.mjcf.write.runtime import set_runtime
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.exports import MjcfModel, Visual
from afb_dag.model.grasps import Grasp
from afb_dag.model.joints import Mechanism
from afb_dag.model.markup import add, document
from afb_dag.model.settings.runtime import SimulationSettings

VISUAL_GROUP = 2
COLLIDER_GROUP = 3
GRASP_GROUP = 4
"""MuJoCo's viewer shows groups 0 to 2 at first."""
SITE_HALF_SIDE_M = 0.001
"""Thick enough for a grasp's marker to be seen."""


def write_mjcf(
    item: ExportedItem, simulation: SimulationSettings, grasps: Sequence[Grasp] = (), visuals: Sequence[Visual] = ()
) -> MjcfModel:
    """A model with no floor, light or keyframe, so that it can be included in or attached to any scene."""
    scene = item.scene
    mechanism = item.mechanism
    names = Names.of(item.name, scene)
    root = _start(names, mechanism)
    set_runtime(root, simulation.tuned())
    assets = add(root, "asset")
    add_materials(assets, names, visuals)
    elements = add_bodies(add(root, "worldbody"), names, scene, mechanism, item.mass.bodies)
    moving = [joint for joint in mechanism.joints if joint.kind != "fixed"]
    for joint in moving:
        add_joint(elements[joint.child], joint, simulation.tuning)
    for body, element in elements.items():
        add_visuals(element, assets, names, body, visuals)
        add_colliders(element, assets, names, body, item.shapes)
        for grasp in grasps:
            if grasp.passed and grasp.body == body:
                _add_site(element, names, grasp)
        element[:] = sorted(element, key=lambda child: child.tag == "body")
    add_contact_rules(root, names, scene, mechanism, item.shapes)
    latches = add_constraints(root, names, scene, mechanism)
    actuators = add_actuators(root, names, mechanism)
    root[:] = [section for section in root if len(section) or section.attrib or section.tag == "option"]
    return MjcfModel(document(root), names.bodies, {joint.name: joint.name for joint in moving}, actuators, latches)


def _start(names: Names, mechanism: Mechanism) -> Element:
    root = Element("mujoco", model=names.item)
    # An included file's compiler settings change its scene's, so the unit is stated only where a range needs it.
    if any(joint.kind == "revolute" and joint.limits for joint in mechanism.joints):
        add(root, "compiler", angle="radian")
    add(root, "option")
    defaults = add(root, "default")
    visual, collider = (add(defaults, "default", class_=names.in_item(role)) for role in ("visual", "collider"))
    # No mass comes from a mesh, but MuJoCo integrates it all the same, and only as a shell does it take a flat one.
    for style in (visual, collider):
        add(style, "mesh", inertia="shell")
    add(visual, "geom", group=VISUAL_GROUP, contype=0, conaffinity=0, density=0)
    add(collider, "geom", group=COLLIDER_GROUP, contype=1, conaffinity=1, density=0, condim=3, priority=1)
    add(collider, "pair", condim=3)
    return root


def _add_site(body: Element, names: Names, grasp: Grasp) -> None:
    """A thin box that spans the grasp's width, in the grasp's frame."""
    position = grasp.body_from_grasp[:3, 3]
    turn = quaternion_from_rotation(grasp.body_from_grasp[:3, :3])
    size = (SITE_HALF_SIDE_M, max(grasp.width_m / 2, SITE_HALF_SIDE_M), SITE_HALF_SIDE_M)
    name = names.in_item(grasp.name)
    add(body, "site", name=name, type="box", size=size, pos=position, quat=turn, group=GRASP_GROUP, rgba=(0, 1, 0, 1))
