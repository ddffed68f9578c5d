"""Generated plugs and sockets, in millimetres, seated in one frame. Nothing was tuned to them."""

import numpy as np
from manifold3d import CrossSection, JoinType, Manifold

Pair = tuple[Manifold, Manifold]


def _disc(radius: float, x: float = 0.0, y: float = 0.0) -> CrossSection:
    return CrossSection.circle(radius, 96).translate((x, y))


def _bar(width: float, depth: float, x: float = 0.0, y: float = 0.0) -> CrossSection:
    return CrossSection.square((width, depth), center=True).translate((x, y))


def _rod(section: CrossSection, bottom: float, top: float) -> Manifold:
    return Manifold.extrude(section, top - bottom).translate((0, 0, bottom))


def _grown(section: CrossSection, gap: float) -> CrossSection:
    return section.offset(gap, JoinType.Miter)


def _peg_in_block(section: CrossSection, gap: float, side: float, floor: float = 3.0) -> Pair:
    block = _rod(_bar(side, side), 0, 15) - _rod(_grown(section, gap), floor or -1, 16)
    return _rod(section, floor, 35), block


def _hub_on_shaft(section: CrossSection, gap: float, radius: float) -> Pair:
    shaft = _rod(_bar(60, 40), 0, 4) + _rod(section, 3, 30)
    return _rod(_disc(radius) - _grown(section, gap), 4, 16), shaft


def _two_pins(gap: float) -> Pair:
    pins = _disc(2, -9.5) + _disc(2, 9.5)
    plug = _rod(pins, 5, 21) + _rod(_bar(34, 14), 20, 40)
    return plug, _rod(_bar(50, 50), 0, 20) - _rod(_grown(pins, gap), 3, 21)


def _countersunk(gap: float) -> Pair:
    plug = _rod(_disc(3), 0, 11) + Manifold.cylinder(3, 3, 6, 96).translate((0, 0, 11))
    sink = Manifold.cylinder(4, 3, 7, 96).translate((0, 0, 11))
    return plug, _rod(_bar(30, 30), 0, 14) - _rod(_disc(3 + gap), -1, 15) - sink


def _lid(gap: float) -> Pair:
    jar = _rod(_disc(30), 0, 50) - _rod(_disc(28), 2, 51)
    return _rod(_disc(32.5), 38, 52) - _rod(_disc(30 + gap), 37, 50), jar


def generated_pairs() -> dict[str, Pair]:
    """Each name ends in its gap in micrometres."""
    teeth = [_bar(12, 1.6).rotate(angle) for angle in np.arange(0, 180, 45)]
    dovetail = CrossSection([[(-8, -4), (8, -4), (4, 4), (-4, 4)]])
    return {
        "dowel_50": _peg_in_block(_disc(5), 0.05, 30),
        "hexagon_50": _peg_in_block(CrossSection.circle(5, 6), 0.05, 30),
        "cross_80": _peg_in_block(_bar(14, 3) + _bar(3, 14), 0.08, 30, floor=0),
        "dovetail_100": _peg_in_block(dovetail, 0.1, 40, floor=0),
        "spline_100": _peg_in_block(sum(teeth, _disc(4.5)), 0.1, 30),
        "d_shaft_50": _hub_on_shaft(_disc(3) - _bar(8, 2, 0, 3.3), 0.05, 12),
        "keyed_hub_150": _hub_on_shaft(_disc(8) + _bar(4, 4, 0, 8), 0.15, 18),
        "two_pins_100": _two_pins(0.1),
        "countersunk_200": _countersunk(0.2),
        "lid_250": _lid(0.25),
    }
