# An example: glTF declares metres and Y up, so neither is given. The mass is made up.
source: mug.glb
material: porcelain
mass: {kg: 0.31}
collider: {tolerance_mm: 2}
grasps: auto
tags: [example, container]
