"""An example with all that SimReady's Robotics-Prop 5.0.0 asks for: the owner's facts, a joint and a grasp."""

from pathlib import Path

from manifold3d import Manifold

from data_catalog._generate.saving import approve, save_item

CASE = """\
# An example of a released, articulated item. The masses are made up.
# An example of a fully described item. The weighing is made up, and approvals.json is signed with the example key.
unit: mm
up_axis: Z
material: abs
about:
  author: afb-dag's example generator
  licence: MIT
  category: box
  wikidata: Q188075
  forward: [0, -1, 0]
  date: 2026-01-01
bodies:
  tray:
    parts: [tray]
    mass: {kg: 0.05, uncertainty_kg: 0.001, method: measured, evidence: weighing.txt}
  lid:
    parts: [lid]
    mass: {kg: 0.02, uncertainty_kg: 0.001, method: measured, evidence: weighing.txt}
joints:
  hinge:
    {type: revolute, parent: tray, child: lid, anchor_m: [0, 0.04, 0.04], axis: -x, limits_deg: [0, 100],
     friction_nm: 0.01}
grasps:
  - {name: across, position_m: [0, -0.02, 0.022], approach: [0, 1, -1], closing: [1, 0, 0]}
"""


def write(root: Path) -> None:
    tray = Manifold.cube((60, 80, 40)).translate((-30, -40, 0)) - Manifold.cube((54, 74, 40)).translate((-27, -37, 3))
    lid = Manifold.cube((60, 80, 4)).translate((-30, -40, 40.2))
    save_item(root / "case", CASE, {"tray": tray, "lid": lid}, "kitchen scale, 1 g steps: tray 50 g, lid 20 g\n")
    approve(root, "case")
