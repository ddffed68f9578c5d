"""A part of the saved MJCF: some of its bodies, with some joints locked, and what the records can predict of it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element, fromstring, tostring

import numpy as np

from afb_dag.formats.mjcf.write.joints import FIRM_SOLIMP, FIRM_SOLREF, is_free
from afb_dag.geometry.frames import frame, pose_frame, pose_vector, rotation_about, transform_points
from afb_dag.model.arrays import Floats
from afb_dag.model.exports import MjcfModel
from afb_dag.model.fittings import referred_kinds
from afb_dag.model.markup import floats, set_attributes
from afb_dag.model.names import WORLD

_SURROUNDINGS = ("gravity", "wind", "density", "viscosity", "actuatorgroupdisable")
_SOLVER_FLAGS = ("speculative", "warmstart", "multiccd", "nativeccd", "refsafe", "eulerdamp", "island", "filterparent")
"""Any other flag switches a part of the physics off, or overrides it."""
_BEYOND_RECORDS = {
    "body": ("gravcomp",),
    "joint": ("actuatorgravcomp", "springyield", "margin"),
    "fixed": ("limited", "range", "stiffness", "damping", "frictionloss", "armature", "actuatorfrclimited"),
}
_LINEAR_TERMS = {"damping": 1, "stiffness": 1, "polycoef": 2}


def only_bodies(saved: MjcfModel, bodies: Collection[str]) -> MjcfModel:
    """Without the trees that hold none of these bodies."""
    names = {saved.body_names[body] for body in bodies}
    if names == set(saved.body_names.values()):
        return saved
    root = fromstring(saved.xml)
    for world in root.iter("worldbody"):
        world[:] = [top for top in world if top.tag != "body" or names & {one.get("name") for one in top.iter("body")}]
    return without_loose_ends(saved, root)


def with_base_held(saved: MjcfModel) -> MjcfModel:
    root = fromstring(saved.xml)
    for top in root.iterfind("worldbody/body"):
        top[:] = [child for child in top if not is_free(child)]
    return without_loose_ends(saved, root)


def with_joints_locked(saved: MjcfModel, free: Collection[str], positions: Mapping[str, float]) -> MjcfModel:
    """With only the `free` joints, and only what the records predict. The others are welded at `positions`, or at zero.

    They are removed, since a constraint would yield and a huge armature makes the solver stop early.
    """
    welded = {
        shown: positions.get(name, 0.0) + saved.joint_zeros.get(name, 0.0)
        for name, shown in saved.joint_names.items()
        if name not in free
    }
    root = fromstring(saved.xml)
    for body in root.iter("body"):
        for joint in body.findall("joint"):
            if (name := joint.get("name", "")) in welded:
                _weld(body, joint, welded[name])
    _shorten_tendons(root, {name: zero for name, zero in saved.joint_zeros.items() if name in welded})
    _keep_to_records(root)
    return without_loose_ends(saved, root)


def without_loose_ends(saved: MjcfModel, root: Element) -> MjcfModel:
    """`root` is the saved model, less some bodies or joints. All that refers to them goes too.

    So do sensors and keyframes, which move nothing. A fixed tendon keeps those of its joints that are left.
    """
    root[:] = [section for section in root if section.tag not in ("sensor", "keyframe", "custom")]
    present = {("body", WORLD), *((one.tag, one.get("name")) for one in root.iterfind("worldbody//*"))}

    def is_whole(element: Element) -> bool:
        references = (
            (kind, one.get(key)) for one in element.iter() for key, kind in referred_kinds(one.attrib).items()
        )
        return present.issuperset(references)

    for tendon in root.iterfind("tendon/fixed"):
        tendon[:] = filter(is_whole, tendon)
    for tendons in root.iterfind("tendon"):
        tendons[:] = [tendon for tendon in tendons if len(tendon) and is_whole(tendon)]
        present |= {("tendon", tendon.get("name")) for tendon in tendons}
    for section in root:
        if section.tag in ("contact", "equality", "actuator"):
            section[:] = filter(is_whole, section)
    for holder in root.iterfind("worldbody//camera/.."):
        holder[:] = [child for child in holder if child.tag != "camera"]
    constraints = {constraint.get("name") for constraint in root.iterfind("equality/*")}
    return replace(
        saved,
        xml=tostring(root, encoding="unicode"),
        joint_names={name: shown for name, shown in saved.joint_names.items() if ("joint", shown) in present},
        latch_names={name: shown for name, shown in saved.latch_names.items() if shown in constraints},
    )


def _weld(body: Element, joint: Element, position: float) -> None:
    """The body's frame takes the joint's motion. The joints before it in the body stay where they are."""
    earlier = [one for one in body[: list(body).index(joint)] if one.tag == "joint"]
    body.remove(joint)
    if not (travel := position - float(joint.get("ref", 0))):
        return
    motion = _motion(joint, travel)
    pose = pose_vector(pose_frame(floats(f"{body.get('pos')} {body.get('quat')}")) @ motion)
    set_attributes(body, pos=pose[:3], quat=pose[3:])
    for other in earlier:
        anchor = transform_points(np.asarray(np.linalg.inv(motion)), floats(other.attrib["pos"]))
        set_attributes(other, pos=anchor, axis=floats(other.attrib["axis"]) @ motion[:3, :3])


def _motion(joint: Element, travel: float) -> Floats:
    axis = floats(joint.attrib["axis"])
    if joint.get("type") == "slide":
        return frame(position=travel * axis)
    anchor = floats(joint.attrib["pos"])
    turn = rotation_about(axis, travel)
    return frame(turn, anchor - turn @ anchor)


def _shorten_tendons(root: Element, zeros: Mapping[str, float]) -> None:
    """A tendon loses the term of a welded joint. Its servos take up what that term is where the records' is zero."""
    for tendon in root.iterfind("tendon/fixed"):
        lost = sum(float(term.attrib["coef"]) * zeros.get(term.attrib["joint"], 0.0) for term in tendon)
        for servo in root.iterfind("actuator/*[@tendon][@biasprm]") if lost else ():
            bias = floats(servo.attrib["biasprm"])
            if servo.get("tendon") == tendon.get("name") and len(bias) > 1:
                bias[0] += bias[1] * floats(servo.get("gear", "1"))[0] * lost
                set_attributes(servo, biasprm=bias)


def _keep_to_records(root: Element) -> None:
    """Takes out the source's surroundings, and its forces for which the records have no term.

    A trial against a closed form cannot have them. `rest`, `open` and `agreement` run the model with them all.
    """
    for option in root.iterfind("option"):
        _drop(option, _SURROUNDINGS)
        for flags in option:
            _drop(flags, flags.attrib.keys() - set(_SOLVER_FLAGS))
    for element in [*root.iterfind("worldbody//*"), *root.iterfind("tendon/*"), *root.iterfind("equality/*")]:
        _drop(element, _BEYOND_RECORDS.get(element.tag, ()))
        for key in element.attrib.keys() & _LINEAR_TERMS.keys():
            element.set(key, " ".join(element.attrib[key].split()[: _LINEAR_TERMS[key]]))
        if element.get("condim") == "6":
            # The last two resist rolling.
            element.set("condim", "4")
        if is_free(element):
            element.tag = "freejoint"
            _drop(element, element.attrib.keys() - {"name"})
    for tendons in root.iterfind("tendon"):
        tendons[:] = tendons.findall("fixed")
    for constraints in root.iterfind("equality"):
        constraints[:] = [one for one in constraints if one.get("name", "").startswith(f"{root.get('model')}.")]
        # The records' followers keep to their leaders exactly, however soft the source makes the coupling.
        for coupling in constraints:
            if coupling.tag == "connect" or "joint2" in coupling.attrib:
                set_attributes(coupling, solref=FIRM_SOLREF, solimp=FIRM_SOLIMP)


def _drop(element: Element, keys: Collection[str]) -> None:
    element.attrib = {key: text for key, text in element.items() if key not in keys}
