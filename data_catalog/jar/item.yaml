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
