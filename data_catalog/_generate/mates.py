"""A knob that goes onto the D-shaped shaft of a dial, with a gap of 0.1 mm."""

from pathlib import Path

from manifold3d import Manifold

from data_catalog._generate.saving import save_item

DIAL = """\
# An example, drawn by a script. The knob's manifest says that the two go together.
unit: mm
up_axis: Z
material: polypropylene
tags: [example, mate]
"""
KNOB = """\
# An example, drawn by a script. The file has the knob seated on the dial, so the mate needs no position.
unit: mm
up_axis: Z
material: polypropylene
tags: [example, mate]
mates: [{with: dial}]
"""


def _shaft(gap: float) -> Manifold:
    flat = Manifold.cube((8, 2, 20)).translate((-4, 1.5 + gap, 0))
    return Manifold.cylinder(16, 3 + gap, quality=48) - flat


def write(root: Path) -> None:
    plate = Manifold.cube((40, 40, 4)).translate((-20, -20, 0))
    save_item(root / "dial", DIAL, {"dial": plate + _shaft(0)})
    save_item(root / "knob", KNOB, {"knob": Manifold.cylinder(14, 11, 9, 12).translate((0, 0, 6)) - _shaft(0.1)})
