unit: mm
up_axis: Z
base: fixed
grasps: none
mass: {kg: 0.162, uncertainty_kg: 0.001, method: measured, evidence: scale.txt}
