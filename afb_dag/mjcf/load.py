"""The saved XML, loaded for simulation."""

from xml.etree.ElementTree import Element, fromstring, tostring

import mujoco

from afb_dag.mjcf.runtime import set_runtime
from afb_dag.model.exports import MjcfModel
from afb_dag.model.settings.tasks import Runtime


def load_spec(model: MjcfModel, runtime: Runtime | None = None) -> mujoco.MjSpec:
    """The model without its visual geoms, which have neither mass nor contacts and take longest to compile.

    `runtime` replaces the settings that the model was saved with.
    """
    return mujoco.MjSpec.from_string(physical_xml(model.xml, runtime))


def physical_xml(xml: str, runtime: Runtime | None = None) -> str:
    root = fromstring(xml)
    for assets in root.iter("asset"):
        assets[:] = [asset for asset in assets if "vertex" in asset.attrib]
    for body in root.iter("body"):
        body[:] = [child for child in body if not _is_visual(child)]
    if runtime:
        set_runtime(root, runtime)
    return tostring(root, encoding="unicode")


def visual_xml(xml: str) -> str:
    """What `physical_xml` drops, on bodies that neither move nor weigh."""
    root = fromstring(xml)
    root[:] = [section for section in root if section.tag in ("default", "asset", "worldbody")]
    for assets in root.iter("asset"):
        assets[:] = [asset for asset in assets if "vertex" not in asset.attrib]
    for body in root.iter("body"):
        body[:] = [child for child in body if child.tag == "body" or _is_visual(child)]
        body.attrib = {"name": body.attrib["name"]}
    return tostring(root, encoding="unicode")


def _is_visual(element: Element) -> bool:
    return element.get("class", "").endswith(".visual")
