# An example: the jug is drawn by a script, and its mass and its observation are made-up values.
source: jug.obj
unit: mm
up_axis: Z
material: polypropylene
mass: {kg: 0.11}
tags: [example, task]
grasps:
  - {name: handle, position_m: [0.075, 0, 0.06], approach: [-1, 0, 0], closing: [0, 1, 0]}
  - {name: rim, position_m: [0, 0.0435, 0.095], approach: [0, 0, -1], closing: [0, 1, 0]}
tasks:
  serve:
    scenarios: [incline, grasp, pick_and_place]
    grasp: handle
    containment: {at_m: [0, 0, 0.06], diameter_mm: 16, count: 5}
    insertion: {path_m: [[0.059, -0.05, 0.06], [0.059, 0.05, 0.06]], diameter_mm: 16, clearance_mm: 2}
observations:
  - {period_s: 0.64, uncertainty_s: 0.01, pendulum: {pivot_m: [0.072, 0, 0.06], axis: [0, 1, 0]}}
