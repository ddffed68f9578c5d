# An example: the drawer is drawn by a script, and its friction is an assumed value.
source: drawer.obj
unit: mm
up_axis: Z
material: plywood
tags: [example, articulated]
base: fixed
bodies:
  carcass: {parts: [carcass]}
  drawer: {parts: [tray, knob]}
joints:
  slide:
    type: prismatic
    parent: carcass
    child: drawer
    axis: -y
    limits_m: [0, 0.22]
    friction_n: 2.5
    damping_n_s_m: 4
    collide_with_parent: true   # the tray has no play on the floor, and its collider still slides
