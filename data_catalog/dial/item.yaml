# An example, drawn by a script. The knob's manifest says that the two go together.
unit: mm
up_axis: Z
material: polypropylene
tags: [example, mate]
