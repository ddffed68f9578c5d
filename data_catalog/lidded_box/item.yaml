# An example: the box is drawn by a script, and its friction is an assumed value.
source: lidded_box.obj
unit: mm
up_axis: Z
material: abs
tags: [example, articulated]
bodies:
  box: {parts: [box]}
  lid: {parts: [lid, pin]}
joints:
  hinge:
    type: revolute
    parent: box
    child: lid
    anchor_m: [0, 0.075, 0.08]
    axis: -x
    limits_deg: [0, 110]
    friction_nm: 0.02
    damping_nm_s_rad: 0.002
latches:
  clasp: {joint: hinge, position_deg: 0, engaged: true}
