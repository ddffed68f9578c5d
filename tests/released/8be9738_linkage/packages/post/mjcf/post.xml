<mujoco model="post">
  <option integrator="implicitfast" cone="elliptic" impratio="10">
    <flag speculative="enable" />
  </option>
  <default>
    <default class="post.visual">
      <mesh inertia="shell" />
      <geom group="2" contype="0" conaffinity="0" density="0" />
    </default>
    <default class="post.collider">
      <mesh inertia="shell" />
      <geom group="3" contype="1" conaffinity="1" density="0" condim="3" priority="1" solref="0.005 1" margin="0" />
      <pair condim="3" solref="0.005 1" margin="0" />
    </default>
  </default>
  <asset>
    <material name="post.no.surface" rgba="0.9063 0.9063 0.9063 1" metallic="0" roughness="0.5" specular="0.25" shininess="0.5" />
    <mesh name="post.visual_0" class="post.visual" file="meshes/post.visual.0.obj" />
  </asset>
  <worldbody>
    <body name="post" pos="0 0 0" quat="1 0 0 0">
      <inertial pos="0.03 0.02 0.0125" quat="1 0 0 0" mass="0.162" diaginertia="3.00375e-05 5.70375e-05 7.02e-05" />
      <geom name="post.visual_0" class="post.visual" type="mesh" mesh="post.visual_0" material="post.no.surface" />
      <geom name="post.box_0" class="post.collider" friction="0.5" type="box" size="0.03 0.02 0.0125" pos="0.03 0.02 0.0125" quat="1 0 0 0" />
    </body>
  </worldbody>
</mujoco>
