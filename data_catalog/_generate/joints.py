"""Two articulated examples, each an OBJ with named parts whose joints are authored in item.yaml."""

from pathlib import Path

from manifold3d import Manifold

from data_catalog._generate.saving import save_item

LIDDED_BOX = """\
# An example: the box is drawn by a script, and its friction is an assumed value.
source: lidded_box.obj
unit: mm
up_axis: Z
material: abs
tags: [example, articulated]
bodies:
  box: {parts: [box]}
  lid: {parts: [lid, pin]}
joints:
  hinge:
    type: revolute
    parent: box
    child: lid
    anchor_m: [0, 0.075, 0.08]
    axis: -x
    limits_deg: [0, 110]
    friction_nm: 0.02
    damping_nm_s_rad: 0.002
latches:
  clasp: {joint: hinge, position_deg: 0, engaged: true}
"""
DRAWER = """\
# An example: the drawer is drawn by a script, and its friction is an assumed value.
source: drawer.obj
unit: mm
up_axis: Z
material: plywood
tags: [example, articulated]
base: fixed
bodies:
  carcass: {parts: [carcass]}
  drawer: {parts: [tray, knob]}
joints:
  slide:
    type: prismatic
    parent: carcass
    child: drawer
    axis: -y
    limits_m: [0, 0.22]
    friction_n: 2.5
    damping_n_s_m: 4
    collide_with_parent: true   # the tray has no play on the floor, and its collider still slides
"""


def write(root: Path) -> None:
    save_item(root / "lidded_box", LIDDED_BOX, _lidded_box())
    save_item(root / "drawer", DRAWER, _drawer())


def _lidded_box() -> dict[str, Manifold]:
    """The pin runs through knuckles that have no hole for it, as in many real models."""
    box = _block((-100, -70, 0), (100, 70, 80)) - _block((-96, -66, 4), (96, 66, 90))
    box += _block((-10, -73, 66), (10, -69, 70))
    for start in (-60, 41):
        box += _rod(start, 19, 4.5) + _block((start, 68, 70), (start + 19, 77, 78))
    lid = _block((-100, -70, 80), (100, 70, 84)) + _rod(-40, 80, 4.5) + _block((-40, 68, 80.5), (40, 75, 83.5))
    lid += _block((-10, -77, 81), (10, -68, 83.5)) + _block((-10, -77, 64), (10, -74.5, 82))
    return {"box": box, "lid": lid, "pin": _rod(-58, 116, 1.5)}


def _drawer() -> dict[str, Manifold]:
    carcass = _block((-160, -150, 0), (160, 150, 130)) - _block((-148, -160, 12), (148, 138, 118))
    tray = _block((-147, -151, 12), (147, 130, 105)) - _block((-139, -150, 18), (139, 122, 120))
    tray -= _block((-160, -160, 0), (160, -150, 130))
    tray += _block((-158, -165, 2), (158, -150, 128))
    stem = Manifold.cylinder(16, 6, quality=16)
    head = Manifold.cylinder(10, 14, quality=16)
    knob = (stem + head.translate((0, 0, 15))).rotate((90, 0, 0)).translate((0, -164, 65))
    return {"carcass": carcass, "tray": tray, "knob": knob}


def _block(low: tuple[float, float, float], high: tuple[float, float, float]) -> Manifold:
    return Manifold.cube([end - start for start, end in zip(low, high, strict=True)]).translate(low)


def _rod(start: float, length: float, radius: float) -> Manifold:
    """On the hinge's axis."""
    return Manifold.cylinder(length, radius, quality=16).rotate((0, 90, 0)).translate((start, 75, 80))
