"""Visual geoms and their materials."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from afb_dag.formats.mjcf.naming import Names
from afb_dag.formats.mjcf.write.defaults import VISUAL
from afb_dag.geometry.frames import quaternion_from_rotation
from afb_dag.model.exports import Visual
from afb_dag.model.markup import add, set_attributes


def add_materials(assets: Element, names: Names, visuals: Sequence[Visual]) -> None:
    for finish in dict.fromkeys(visual.finish for visual in visuals):
        name = names.in_item(finish.name)
        if finish.texture:
            add(assets, "texture", name=name, type="2d", file=finish.texture)
        add(
            assets,
            "material",
            name=name,
            class_=names.in_item(VISUAL),
            texture=name if finish.texture else None,
            rgba=finish.rgba,
            metallic=round(finish.metallic, 4),
            roughness=round(finish.roughness, 4),
            # MuJoCo's classic renderer reads only these two.
            specular=round(0.5 * (1 - finish.roughness), 4),
            shininess=round(1 - finish.roughness, 4),
        )


def add_visuals(element: Element, assets: Element, names: Names, body: str, visuals: Sequence[Visual]) -> None:
    """A file is one mesh asset, named after the first geom that shows it."""
    style = names.in_item(VISUAL)
    meshes = {mesh.get("file"): mesh.get("name") for mesh in assets.iter("mesh")}
    for index, visual in enumerate(visual for visual in visuals if visual.body == body):
        name = names.in_body(body, f"visual_{index}")
        if visual.file not in meshes:
            meshes[visual.file] = name
            add(assets, "mesh", name=name, class_=style, file=visual.file)
        material = names.in_item(visual.finish.name)
        geom = add(element, "geom", name=name, class_=style, type="mesh", mesh=meshes[visual.file], material=material)
        if (pose := visual.body_from_mesh) is not None:
            set_attributes(geom, pos=pose[:3, 3], quat=quaternion_from_rotation(pose[:3, :3]))
