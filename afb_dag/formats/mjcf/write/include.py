"""The file by which a scene includes a model, without the two changing each other.

An included file shares its scene's angle unit, defaults and names. An attached one has its own, so this file is one
that can be included, and that attaches the model.
"""

from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, fromstring

from afb_dag.formats.mjcf.write.joints import is_free
from afb_dag.model.markup import add, document
from afb_dag.model.names import WORLD


def include_xml(xml: str, path: str) -> str:
    """For the model that is saved at `path`, one folder up. Each of its names gets the prefix `NAME/`."""
    model = fromstring(xml)
    name = model.attrib["model"]
    root = Element("mujoco", model=name)
    root.extend(model.iterfind("option"))
    add(add(root, "asset"), "model", name=name, file=f"../{PurePosixPath(path).name}")
    add(add(root, "worldbody"), "attach", model=name, body=_attached(model), prefix=f"{name}/")
    return document(root)


def _attached(model: Element) -> str | None:
    """MuJoCo 3.3.0 attaches only one body, and its world only if nothing in it floats. 3.3.1 takes a whole model."""
    tops = model.findall("worldbody/*")
    if len(tops) == 1:
        return tops[0].attrib["name"]
    floats = any(is_free(joint) for top in tops for joint in top)
    return None if floats else WORLD
