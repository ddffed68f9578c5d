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
