"""An item as MJCF. The XML is written directly, because MjSpec's own output rounds to six digits."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.bodies import add_bodies
from afb_dag.formats.mjcf.write.contacts import add_colliders, add_contact_rules, bodies_with_faceted_cylinders
from afb_dag.formats.mjcf.write.defaults import add_defaults
from afb_dag.formats.mjcf.write.joints import add_actuators, add_constraints, add_joint
from afb_dag.formats.mjcf.write.looks import add_materials, add_visuals
from afb_dag.formats.mjcf.write.runtime import set_runtime
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.exports import MjcfModel, Visual
from afb_dag.model.grasps import Grasp
from afb_dag.model.markup import add, document
from afb_dag.model.settings.runtime import SimulationSettings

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
    names = Names(item.model_name, item.names)
    root = _start(names, item)
    set_runtime(root, simulation.tuned())
    assets = add(root, "asset")
    add_materials(assets, names, visuals)
    elements = add_bodies(add(root, "worldbody"), names, scene, mechanism, item.mass.bodies)
    moving = [joint for joint in mechanism.joints if joint.kind != "fixed"]
    for joint in moving:
        add_joint(elements[joint.child], names, joint, simulation.tuning)
    faceted = bodies_with_faceted_cylinders(item)
    for body, element in elements.items():
        add_visuals(element, assets, names, body, visuals)
        add_colliders(element, assets, names, body, item.shapes, body in faceted)
        for grasp in grasps:
            if grasp.passed and grasp.body == body:
                _add_site(element, names, grasp)
        element[:] = sorted(element, key=lambda child: child.tag == "body")
    add_contact_rules(root, names, scene, mechanism, item.shapes)
    latches = add_constraints(root, names, scene, mechanism)
    actuators = add_actuators(root, names, mechanism)
    root[:] = [section for section in root if len(section) or section.attrib or section.tag == "option"]
    return MjcfModel(document(root), names.bodies, {joint.name: joint.name for joint in moving}, actuators, latches)


def _start(names: Names, item: ExportedItem) -> Element:
    root = Element("mujoco", model=names.item)
    # An included file's compiler settings change its scene's, so the unit is stated only where a range needs it.
    if any(joint.kind == "revolute" and joint.limits for joint in item.mechanism.joints):
        add(root, "compiler", angle="radian")
    add(root, "option")
    stated = any(not contact.friction_is_prior for shapes in item.shapes.values() for _, contact in shapes)
    jointed = bool(item.mechanism.joints or item.mechanism.loops or item.mechanism.fittings)
    add_defaults(root, names, stated_friction=stated, jointed=jointed)
    return root


def _add_site(body: Element, names: Names, grasp: Grasp) -> None:
    """A thin box that spans the grasp's width, in the grasp's frame."""
    position = grasp.body_from_grasp[:3, 3]
    turn = quaternion_from_rotation(grasp.body_from_grasp[:3, :3])
    size = (SITE_HALF_SIDE_M, max(grasp.width_m / 2, SITE_HALF_SIDE_M), SITE_HALF_SIDE_M)
    name = names.in_item(grasp.name)
    add(body, "site", name=name, type="box", size=size, pos=position, quat=turn, group=GRASP_GROUP, rgba=(0, 1, 0, 1))
