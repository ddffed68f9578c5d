# An example, drawn by a script. The file has the knob seated on the dial, so the mate needs no position.
unit: mm
up_axis: Z
material: polypropylene
tags: [example, mate]
mates: [{with: dial}]
