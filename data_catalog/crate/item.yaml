# An example: a textured mesh. Without a stated mass, the material's density gives a proposal.
source: crate.obj
unit: m
up_axis: Z
material: plywood
tags: [example, container]
