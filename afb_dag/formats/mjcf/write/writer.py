"""An item as MJCF. The XML is written directly, because MjSpec's own output rounds to six digits."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from afb_dag.formats.exported import ExportedItem
from afb_dag.formats.fitting_elements import fitting_element
from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.actuators import add_actuators
from afb_dag.formats.mjcf.write.bodies import add_bodies
from afb_dag.formats.mjcf.write.contacts import add_colliders, add_contact_rules, bodies_with_faceted_cylinders
from afb_dag.formats.mjcf.write.defaults import add_defaults
from afb_dag.formats.mjcf.write.fittings import Stated, drop_stand_in_names
from afb_dag.formats.mjcf.write.joints import add_constraints, add_joint, add_tendons
from afb_dag.formats.mjcf.write.keyframes import add_keyframes
from afb_dag.formats.mjcf.write.looks import add_materials, add_visuals
from afb_dag.formats.mjcf.write.runtime import add_source_options, set_runtime
from afb_dag.formats.mjcf.write.source_contacts import source_contacts
from afb_dag.formats.mjcf.write.start import at_start
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.exports import MjcfModel, Visual
from afb_dag.model.grasps import Grasp
from afb_dag.model.markup import add, document
from afb_dag.model.names import WORLD
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.physics.articulation.kinematics import moving_joints

GRASP_GROUP = 4
"""MuJoCo's viewer shows groups 0 to 2 at first."""
SITE_HALF_SIDE_M = 0.001
"""Thick enough for a grasp's marker to be seen."""


def write_mjcf(
    item: ExportedItem, simulation: SimulationSettings, grasps: Sequence[Grasp] = (), visuals: Sequence[Visual] = ()
) -> MjcfModel:
    """A model with no floor or light, so that it can be included in or attached to any scene."""
    zeros = Stated(item).references
    item = at_start(item)
    mechanism = item.mechanism
    names = Names(item.model_name, item.names)
    stated = Stated(item)
    root = _begin(names, item, stated, simulation.tuned())
    assets = add(root, "asset")
    add_materials(assets, names, visuals)
    world = add(root, "worldbody")
    elements = add_bodies(world, names, item, stated)
    moving = moving_joints(mechanism)
    for joint in moving:
        add_joint(elements[joint.child], names, joint, simulation.tuning, stated)
    _add_contents(elements, assets, names, item, grasps, visuals)
    _mount(world, stated)
    add_contact_rules(root, names, item.scene, mechanism, item.shapes)
    latches = add_constraints(root, names, item.scene, mechanism, stated)
    tendons = add_tendons(root, names, mechanism, stated)
    actuators = add_actuators(root, names, mechanism, stated)
    for section in ("sensor", "custom"):
        add(root, section).extend(map(fitting_element, stated.of(section)))
    add_keyframes(root, stated.of("keyframe"))
    drop_stand_in_names(root)
    root[:] = [section for section in root if len(section) or section.attrib or section.tag == "option"]
    bodies = {body: elements[body].attrib["name"] for body in names.bodies}
    joints = {joint.name: joint.name for joint in moving}
    return MjcfModel(document(root), bodies, joints, actuators, latches, tendons, zeros, stated.with_solver(mechanism))


def _begin(names: Names, item: ExportedItem, stated: Stated, runtime: Runtime) -> Element:
    root = Element("mujoco", model=names.item)
    mechanism = item.mechanism
    # An included file's compiler settings change its scene's, so the unit is stated only where an angle needs it.
    ranged = any(joint.kind == "revolute" and joint.limits for joint in mechanism.joints)
    if ranged or any(own.keys() & {"ref", "springref"} for own in stated.joints.values()):
        add(root, "compiler", angle="radian")
    option = add(root, "option")
    own_friction = any(not contact.friction_is_prior for shapes in item.shapes.values() for _, contact in shapes)
    jointed = bool(mechanism.joints or mechanism.loops or mechanism.fittings)
    add_defaults(root, names, stated_friction=own_friction, jointed=jointed)
    set_runtime(root, runtime)
    add_source_options(option, stated.of("option"), runtime)
    return root


def _add_contents(
    elements: Mapping[str, Element],
    assets: Element,
    names: Names,
    item: ExportedItem,
    grasps: Sequence[Grasp],
    visuals: Sequence[Visual],
) -> None:
    faceted = bodies_with_faceted_cylinders(item)
    contacts = source_contacts(item)
    for body, element in elements.items():
        add_visuals(element, assets, names, body, visuals)
        for geom in add_colliders(element, assets, names, body, item.shapes, body in faceted):
            geom.attrib |= contacts.get(geom.attrib["name"], {})
        for grasp in grasps:
            if grasp.passed and grasp.body == body:
                _add_site(element, names, grasp)


def _mount(world: Element, stated: Stated) -> None:
    """A source that is itself a package has the sites of its grasps already. A body's children come last in it."""
    taken = {site.get("name") for site in world.iter("site")}
    for body in [world, *world.iter("body")]:
        body.extend(one for one in stated.mounted(body.get("name", WORLD)) if one.get("name") not in taken)
        body[:] = sorted(body, key=lambda child: child.tag == "body")


def _add_site(body: Element, names: Names, grasp: Grasp) -> None:
    """A thin box that spans the grasp's width, in the grasp's frame."""
    position = grasp.body_from_grasp[:3, 3]
    turn = quaternion_from_rotation(grasp.body_from_grasp[:3, :3])
    size = (SITE_HALF_SIDE_M, max(grasp.width_m / 2, SITE_HALF_SIDE_M), SITE_HALF_SIDE_M)
    name = names.in_item(grasp.name)
    add(body, "site", name=name, type="box", size=size, pos=position, quat=turn, group=GRASP_GROUP, rgba=(0, 1, 0, 1))
