"""The saved XML, loaded for simulation."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element, fromstring, tostring

import mujoco
import numpy as np

from afb_dag.formats.mjcf.write.runtime import set_runtime
from afb_dag.geometry.frames import frame, rotation_from_quaternion
from afb_dag.model.arrays import Floats
from afb_dag.model.errors import CheckError
from afb_dag.model.exports import OUR_FAULT, Finish, MjcfModel, Visual
from afb_dag.model.settings.runtime import Runtime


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
    """What `physical_xml` drops, on bodies that neither move nor weigh and are all at the origin."""
    root = fromstring(xml)
    root[:] = [section for section in root if section.tag in ("default", "asset", "worldbody")]
    for assets in root.iter("asset"):
        assets[:] = [asset for asset in assets if "vertex" not in asset.attrib]
    for body in root.iter("body"):
        body[:] = [child for child in body if child.tag == "body" or _is_visual(child)]
        body.attrib = {"name": body.attrib["name"]}
    return tostring(root, encoding="unicode")


def saved_visuals(root: Element, bodies: Mapping[str, str]) -> list[Visual]:
    """The meshes and materials that a saved model shows. `bodies` are the records' names, by those in the XML."""
    assets = {(asset.tag, asset.get("name")): asset.attrib for asset in root.iterfind("asset/*")}
    visuals = []
    for name, body in bodies.items():
        for geom in root.iterfind(f".//body[@name='{name}']/geom[@material]"):
            material = geom.attrib["material"]
            look = assets.get(("material", material), {})
            finish = Finish(
                material.partition(".")[2],
                tuple(map(float, look.get("rgba", "").split())),
                float(look.get("roughness", 0)),
                float(look.get("metallic", 0)),
                assets.get(("texture", material), {}).get("file"),
            )
            file = assets.get(("mesh", geom.get("mesh")), {}).get("file", "")
            visuals.append(Visual(body, file, re.sub(r"\.msh$", ".stl", file), finish, _placed(geom)))
    return visuals


def _placed(geom: Element) -> Floats | None:
    if "pos" not in geom.attrib:
        return None
    turn, position = (np.array(geom.attrib[key].split(), float) for key in ("quat", "pos"))
    return frame(rotation_from_quaternion(turn), position)


def load_failure(file: str, error: ValueError) -> CheckError:
    reason = str(error).partition("\n")[0].removeprefix("Error: ").rstrip(". ")
    return CheckError("mjcf_invalid", f"MuJoCo cannot load {file}: {reason}.", OUR_FAULT)


def mesh_points(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> Floats:
    """A mesh geom's vertices in the world, as (3, n). MuJoCo stores them re-centred, and turned to principal axes."""
    mesh = model.geom_dataid[geom]
    points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    return np.asarray(data.geom_xmat[geom].reshape(3, 3) @ points.T + data.geom_xpos[geom, :, None])


def _is_visual(element: Element) -> bool:
    return element.tag == "geom" and element.get("class", "").endswith(".visual")
