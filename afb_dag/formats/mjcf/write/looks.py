"""Visual geoms and their materials."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from afb_dag.formats.mjcf.naming import Names
from afb_dag.model.exports import Visual
from afb_dag.model.markup import add


def add_materials(assets: Element, names: Names, visuals: Sequence[Visual]) -> None:
    for finish in dict.fromkeys(visual.finish for visual in visuals):
        name = names.in_item(finish.name)
        if finish.texture:
            add(assets, "texture", name=name, type="2d", file=finish.texture)
        add(
            assets,
            "material",
            name=name,
            texture=name if finish.texture else None,
            rgba=finish.rgba,
            metallic=round(finish.metallic, 4),
            roughness=round(finish.roughness, 4),
            # MuJoCo's classic renderer reads only these two.
            specular=round(0.5 * (1 - finish.roughness), 4),
            shininess=round(1 - finish.roughness, 4),
        )


def add_visuals(element: Element, assets: Element, names: Names, body: str, visuals: Sequence[Visual]) -> None:
    for index, visual in enumerate(visual for visual in visuals if visual.body == body):
        name = names.in_body(body, f"visual_{index}")
        style = names.in_item("visual")
        add(assets, "mesh", name=name, class_=style, file=visual.file)
        add(
            element, "geom", name=name, class_=style, type="mesh", mesh=name, material=names.in_item(visual.finish.name)
        )
