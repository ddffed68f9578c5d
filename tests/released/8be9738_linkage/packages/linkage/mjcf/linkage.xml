<mujoco model="linkage">
  <compiler angle="radian" />
  <option integrator="implicitfast" cone="elliptic" impratio="5">
    <flag speculative="enable" />
  </option>
  <default>
    <default class="linkage.visual">
      <mesh inertia="shell" />
      <geom group="2" contype="0" conaffinity="0" density="0" />
    </default>
    <default class="linkage.collider">
      <mesh inertia="shell" />
      <geom group="3" contype="1" conaffinity="1" density="0" condim="3" priority="1" solref="0.005 1" margin="0" />
      <pair condim="3" solref="0.005 1" margin="0" />
    </default>
  </default>
  <asset>
    <material name="linkage.colour" rgba="0.5 0.5 0.5 1" metallic="0" roughness="0.5" specular="0.25" shininess="0.5" />
    <mesh name="linkage.base.visual_0" class="linkage.visual" file="meshes/linkage.base.visual.0.obj" />
    <mesh name="linkage.arm.visual_0" class="linkage.visual" file="meshes/linkage.arm.visual.0.obj" />
    <mesh name="linkage.arm.hull_0" class="linkage.collider" vertex="-4.22288149e-10 -0.00999999978 -3.2753561e-10 9.09042286e-11 -0.00999999978 0.0199999996 -4.22288149e-10 0.00999999978 -3.2753561e-10 0.00999999978 0 0.023 9.09042286e-11 0.00999999978 0.0199999996 0.0500000007 -0.00999999978 -4.02585909e-10 0.0500000007 0.00999999978 -4.02585909e-10" />
    <mesh name="linkage.follower.visual_0" class="linkage.visual" file="meshes/linkage.follower.visual.0.obj" />
    <mesh name="linkage.slider.visual_0" class="linkage.visual" file="meshes/linkage.slider.visual.0.obj" />
  </asset>
  <worldbody>
    <body name="base" pos="0 0 0" quat="1 0 0 0">
      <freejoint />
      <inertial pos="0 0 0.01" quat="1 0 0 0" mass="0.562329271083" diaginertia="0.00069353943434 0.00189317521265 0.00254922602891" />
      <geom name="linkage.base.visual_0" class="linkage.visual" type="mesh" mesh="linkage.base.visual_0" material="linkage.colour" />
      <geom name="linkage.base.box_0" class="linkage.collider" friction="0.5" type="box" size="0.1 0.06 0.01" pos="0 0 0.01" quat="1 0 0 0" />
      <body name="arm" pos="-0.06 0 0.0205" quat="0.988771077936 0 0 0.149438132474">
        <inertial pos="0.0175337845665 0 0.0079121619256" quat="0.99292216687 0 0.118766874754 0" mass="0.0144487389173" diaginertia="7.72796940537e-07 2.46681869596e-06 2.58437643446e-06" />
        <joint name="swing" type="hinge" pos="0 0 0" axis="0 0 1" limited="true" range="-0.4 0.4" frictionloss="0.002" damping="0.01" armature="0.0001" solreflimit="0.004 1" solimplimit="0.99 0.999 0.001" solreffriction="0.004 1" solimpfriction="0.9999 0.9999 0.001" />
        <geom name="linkage.arm.visual_0" class="linkage.visual" type="mesh" mesh="linkage.arm.visual_0" material="linkage.colour" />
        <geom name="linkage.arm.hull_0" class="linkage.collider" friction="0.5" type="mesh" mesh="linkage.arm.hull_0" />
      </body>
      <body name="follower" pos="0.04 -0.03 0.0305" quat="1 0 0 0">
        <inertial pos="0.015 0 0" quat="1 0 0 0" mass="0.0158821201465" diaginertia="7.4270344028e-07 2.93787661491e-06 2.93787661491e-06" />
        <joint name="follow" type="hinge" pos="0 0 0" axis="0 0 1" limited="true" range="-0.4 0.4" frictionloss="0" damping="0.01" armature="0" solreflimit="0.004 1" solimplimit="0.99 0.999 0.001" solreffriction="0.004 1" solimpfriction="0.9999 0.9999 0.001" />
        <geom name="linkage.follower.visual_0" class="linkage.visual" type="mesh" mesh="linkage.follower.visual_0" material="linkage.colour" />
        <geom name="linkage.follower.capsule_0" class="linkage.collider" friction="0.5" type="capsule" size="0.01 0.015" pos="0.015 0 0" quat="0.707106781187 0 -0.707106781187 0" />
      </body>
      <body name="slider" pos="0.04 0.035 0.0305" quat="1 0 0 0">
        <inertial pos="0 0 0" quat="1 0 0 0" mass="0.00733986985284" diaginertia="4.27635794715e-07 4.27635794715e-07 3.65946932574e-07" />
        <joint name="slide" type="slide" pos="0 0 0" axis="1 0 0" limited="true" range="0 0.03" frictionloss="0" damping="1.1" armature="0" solreflimit="0.004 1" solimplimit="0.99 0.999 0.001" solreffriction="0.004 1" solimpfriction="0.9999 0.9999 0.001" />
        <geom name="linkage.slider.visual_0" class="linkage.visual" type="mesh" mesh="linkage.slider.visual_0" material="linkage.colour" />
        <geom name="linkage.slider.cylinder_0" class="linkage.collider" friction="0.5" type="cylinder" size="0.01 0.01" pos="0 0 0" quat="1 0 0 0" />
      </body>
    </body>
  </worldbody>
  <contact>
    <exclude body1="arm" body2="base" />
    <exclude body1="base" body2="follower" />
    <exclude body1="base" body2="slider" />
  </contact>
  <equality>
    <joint name="linkage.mimic.follow" joint1="follow" joint2="swing" polycoef="0 0.5 0 0 0" solref="0.004 1" solimp="0.99 0.999 0.001" />
    <joint name="linkage.latch.catch" joint1="slide" polycoef="0 0 0 0 0" active="true" solref="0.004 1" solimp="0.99 0.999 0.001" />
  </equality>
  <tendon>
    <fixed name="linkage.cord">
      <joint joint="swing" coef="0.5" />
      <joint joint="follow" coef="0.5" />
    </fixed>
  </tendon>
  <actuator>
    <general name="linkage.swing" joint="swing" gainprm="0.5" biastype="affine" biasprm="0 -0.5 -0.01" ctrlrange="-0.4 0.4" forcerange="-1 1" />
  </actuator>
</mujoco>
