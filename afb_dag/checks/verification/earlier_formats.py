"""How the packages of each earlier format differ from what the writers state now.

A change to what the writers state raises `PACKAGE_FORMAT` and adds its undoing here, so earlier packages still verify.
"""

from collections.abc import Callable
from xml.etree.ElementTree import fromstring

from afb_dag.checks.verification.claimed import ClaimedItem
from afb_dag.checks.verification.xml_content import hull_objects
from afb_dag.formats.mjcf.write.defaults import COLLIDER, STATED
from afb_dag.geometry.encoding import obj_objects_bytes
from afb_dag.model.markup import document
from afb_dag.model.names import identifier
from afb_dag.model.package_format import PACKAGE_FORMAT

PackageFiles = dict[str, bytes]
_CLASS_KEYS_OF_FORMAT_1 = (
    "inertia",
    "group",
    "contype",
    "conaffinity",
    "density",
    "condim",
    "priority",
    "solref",
    "margin",
)


def _as_format_2(files: PackageFiles, claimed: ClaimedItem) -> PackageFiles:
    """It has no files for scenes to include. `ExportedItem.package_format` has undone the rest."""
    return {name: data for name, data in files.items() if not name.startswith("mjcf/include/")}


def _as_format_1(files: PackageFiles, claimed: ClaimedItem) -> PackageFiles:
    """In the USD, a joint to the world has no `body0`. `ExportedItem.package_format` has undone the rest."""
    to_root = f"prepend rel physics:body0 = </{identifier(claimed.item.name)}>".encode()
    earlier = {}
    for name, data in files.items():
        if name.endswith(".xml"):
            earlier[name] = _mjcf_of_format_1(data, claimed)
        elif name.endswith(".urdf"):
            earlier |= _urdf_of_format_1(name, files)
        elif not name.startswith("urdf/"):
            earlier[name] = data.replace(to_root, b"") if name.endswith(".usda") else data
    return earlier


def _mjcf_of_format_1(data: bytes, claimed: ClaimedItem) -> bytes:
    """Only geoms, meshes and pairs have a class, which states little. Every friction has priority."""
    root = fromstring(data)
    prefix = claimed.item.model_name
    for defaults in root.findall("default"):
        del defaults[2:]
        for style in defaults:
            style[:] = [element for element in style if element.tag in ("mesh", "geom", "pair")]
            for element in style:
                if "mass" in element.attrib:
                    element.set("density", "0")
                element.attrib = {key: text for key, text in element.items() if key in _CLASS_KEYS_OF_FORMAT_1}
                if "priority" in element.attrib:
                    element.set("priority", str(int(claimed.simulation.untuned.friction_combination == "item")))
    for element in root.iter():
        if element.get("class") == f"{prefix}.{STATED}":
            element.set("class", f"{prefix}.{COLLIDER}")
        elif element.tag not in ("default", "geom", "mesh", "pair"):
            for key in ("class", "actuatorfrclimited", "ctrllimited", "forcelimited"):
                element.attrib.pop(key, None)
    return document(root).encode()


def _urdf_of_format_1(name: str, files: PackageFiles) -> PackageFiles:
    """It has no engine's own tags. A link's hulls are one file, after its primitives."""
    robot = fromstring(files[name])
    robot[:] = [element for element in robot if element.tag in ("link", "joint")]
    meshes = {}
    for link in robot.iter("link"):
        hulls = {}
        collisions = link.findall("collision")
        for collision in collisions:
            del collision[2:]
            shape = collision.attrib.pop("name").rpartition(".")[2]
            for mesh in collision.findall("geometry/mesh"):
                hulls[shape] = files[f"urdf/{mesh.get('filename')}"]
                mesh.clear()
                mesh.set("filename", f"meshes/{link.get('name')}.hulls.obj")
        meshed = [collision for collision in collisions if collision.find("geometry/mesh") is not None]
        link[:] = [element for element in link if element.tag != "contact" and element not in meshed] + meshed[:1]
        if hulls:
            meshes[f"urdf/meshes/{link.get('name')}.hulls.obj"] = obj_objects_bytes(
                {shape: hull_objects(obj.decode())[0][1] for shape, obj in hulls.items()}
            )
    return {name: document(robot).encode(), **meshes}


_UNDOINGS: dict[int, Callable[[PackageFiles, ClaimedItem], PackageFiles]] = {1: _as_format_1, 2: _as_format_2}
"""For each format, what turns the files of the format after it into its own."""


def as_format(version: int, files: PackageFiles, claimed: ClaimedItem) -> PackageFiles:
    """The files that the writers have just made, as those of a package of that format would be."""
    for earlier in reversed(range(version, PACKAGE_FORMAT)):
        files = _UNDOINGS[earlier](files, claimed)
    return files
