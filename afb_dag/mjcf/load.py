"""The saved XML, loaded for simulation."""

from xml.etree.ElementTree import fromstring, tostring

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
        body[:] = [child for child in body if not child.get("class", "").endswith(".visual")]
    if runtime:
        set_runtime(root, runtime)
    return tostring(root, encoding="unicode")
