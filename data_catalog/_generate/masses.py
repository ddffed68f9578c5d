"""Examples for mass and approval: a jar with contents, a composite mallet, and a released gauge block."""

from pathlib import Path

from manifold3d import Manifold

from data_catalog._generate.saving import approve, save_item

JAR = """\
# An example: a container whose contents are named configurations. The figures are made up.
unit: mm
up_axis: Z
material: glass
mass: {kg: 0.21, uncertainty_kg: 0.001}
configurations:
  empty: {}
  half_full:
    fill: {level_m: 0.05, material: water, state: liquid}
  with_magnet:
    inserts:
      magnet: {kg: 0.024, radius_m: 0.01, length_m: 0.01, centre_m: [0.015, 0, 0.01]}
"""
MALLET = """\
# An example: a tool of two materials, with a slug that the mesh does not show. The figures are made up.
# `afb approve` would release it, since every mass has an uncertainty, a method and evidence.
unit: mm
up_axis: Z
material: hardwood
parts:
  head: {material: rubber}
mass:
  kg: 0.48
  uncertainty_kg: 0.001
  method: measured
  evidence: weighing.txt
  components:           # the handle takes what is left of the total
    head: {density_kg_m3: 1150, uncertainty_kg_m3: 30}
    slug:
      kg: 0.2
      uncertainty_kg: 0.002
      centre_m: [0.28, 0, 0.025]
      radius_m: 0.012
      length_m: 0.056
      rpy_deg: [90, 0, 0]
"""
BLOCK = """\
# An example of a released item. The weighing is made up, and approvals.json is signed with the example key.
unit: mm
up_axis: Z
material: aluminium
mass: {kg: 0.162, uncertainty_kg: 0.001, method: measured, evidence: weighing.txt}
"""


def write(root: Path) -> None:
    jar = Manifold.cylinder(100, 35, quality=24) - Manifold.cylinder(100, 32, quality=24).translate((0, 0, 5))
    save_item(root / "jar", JAR, {"jar": jar})
    head = Manifold.cylinder(90, 25, quality=16, center=True).rotate((90, 0, 0)).translate((280, 0, 25))
    handle = Manifold.cube((280, 20, 24)).translate((0, -10, 13))
    save_item(
        root / "mallet", MALLET, {"head": head, "handle": handle}, "whole: 480 g\nslug: 200 g\nhead: 1150 kg/m3\n"
    )
    save_item(root / "gauge_block", BLOCK, {"block": Manifold.cube((60, 40, 25))}, "kitchen scale, 1 g steps: 162 g\n")
    approve(root, "gauge_block")
