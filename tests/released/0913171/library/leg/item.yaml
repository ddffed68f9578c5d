source: leg.xml
mass: {from_source: true, uncertainty_percent: 5, method: manufacturer_specification, evidence: weighing.txt}
grasps: none
