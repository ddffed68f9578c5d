<mujoco model="flap">
  <compiler angle="radian" />
  <option integrator="implicitfast" cone="elliptic" impratio="10" />
  <default>
    <default class="flap.visual">
      <mesh inertia="shell" scale="1 1 1" maxhullvert="100000" />
      <geom group="2" contype="0" conaffinity="0" density="0" pos="0 0 0" quat="1 0 0 0" rgba="0.5 0.5 0.5 1" fluidshape="none" />
      <material emission="0" reflectance="0" texrepeat="1 1" texuniform="false" />
    </default>
    <default class="flap.collider">
      <mesh inertia="shell" scale="1 1 1" maxhullvert="100000" />
      <geom group="3" contype="1" conaffinity="1" mass="0" priority="0" solmix="1" friction="1 0.005 0.0001" condim="3" solimp="0.9 0.95 0.001 0.5 2" gap="0" pos="0 0 0" quat="1 0 0 0" rgba="0.5 0.5 0.5 1" fluidshape="none" solref="0.005 1" margin="0" />
      <pair condim="3" solimp="0.9 0.95 0.001 0.5 2" gap="0" solreffriction="0 0" solref="0.005 1" margin="0" />
    </default>
    <default class="flap.mechanism">
      <joint ref="0" springref="0" springdamper="0 0" limited="false" range="0 0" margin="0" stiffness="0" group="0" actuatorfrclimited="false" actuatorfrcrange="0 0" actuatorgravcomp="false" solimplimit="0.9 0.95 0.001 0.5 2" solimpfriction="0.9 0.95 0.001 0.5 2" />
      <equality active="true" solimp="0.9 0.95 0.001 0.5 2" />
      <tendon damping="0" frictionloss="0" limited="false" range="0 0" margin="0" stiffness="0" group="0" />
      <position inheritrange="0" />
      <general gear="1 0 0 0 0 0" group="0" dyntype="none" dynprm="1 0 0" gaintype="fixed" biastype="none" gainprm="1 0 0" biasprm="0 0 0" actearly="false" actlimited="false" ctrllimited="false" ctrlrange="0 0" forcelimited="false" forcerange="0 0" />
    </default>
  </default>
  <asset>
    <material name="flap.colour" class="flap.visual" rgba="0.5 0.5 0.5 1" metallic="0" roughness="0.5" specular="0.25" shininess="0.5" />
    <mesh name="flap.frame.visual_0" class="flap.visual" file="meshes/flap.frame.visual.0.stl" />
    <mesh name="flap.flap.visual_0" class="flap.visual" file="meshes/flap.flap.visual.0.stl" />
    <mesh name="flap.bolt.visual_0" class="flap.visual" file="meshes/flap.bolt.visual.0.stl" />
  </asset>
  <worldbody>
    <body name="frame" pos="0 0 0" quat="1 0 0 0">
      <inertial pos="0 0 0" quat="1 0 0 0" mass="0.2" diaginertia="0.000173333333333 0.000173333333333 0.000333333333333" />
      <geom name="flap.frame.visual_0" class="flap.visual" type="mesh" mesh="flap.frame.visual_0" material="flap.colour" />
      <geom name="flap.frame.box_0" class="flap.collider" friction="0.5" type="box" size="0.05 0.05 0.01" pos="0 0 0" quat="1 0 0 0" />
      <body name="flap" pos="0 0 0.03" quat="1 0 0 0">
        <inertial pos="0.025 0 0" quat="1 0 0 0" mass="0.02" diaginertia="2.83333333333e-06 4.33333333333e-06 6.83333333333e-06" />
        <joint name="hinge" class="flap.mechanism" type="hinge" pos="0 0 0" axis="0 -1 0" limited="true" range="0.1 0.7" frictionloss="0" damping="0.01" armature="0" solreflimit="0.004 1" solimplimit="0.99 0.999 0.001" solreffriction="0.004 1" solimpfriction="0.9999 0.9999 0.001" />
        <geom name="flap.flap.visual_0" class="flap.visual" type="mesh" mesh="flap.flap.visual_0" material="flap.colour" />
        <geom name="flap.flap.box_0" class="flap.collider" friction="0.5" type="box" size="0.025 0.02 0.005" pos="0.025 0 0" quat="1 0 0 0" />
      </body>
      <body name="bolt" pos="-0.04 0 0.016" quat="1 0 0 0">
        <inertial pos="0 0 0" quat="1 0 0 0" mass="0.004" diaginertia="5.66666666667e-07 6.6666666667e-08 5.66666666667e-07" />
        <joint name="slide" class="flap.mechanism" type="slide" pos="0 0 0" axis="0 1 0" limited="true" range="0 0.02" frictionloss="0" damping="0.01" armature="0" solreflimit="0.004 1" solimplimit="0.99 0.999 0.001" solreffriction="0.004 1" solimpfriction="0.9999 0.9999 0.001" />
        <geom name="flap.bolt.visual_0" class="flap.visual" type="mesh" mesh="flap.bolt.visual_0" material="flap.colour" />
        <geom name="flap.bolt.box_0" class="flap.collider" friction="0.5" type="box" size="0.005 0.02 0.005" pos="0 0 0" quat="1 0 0 0" />
      </body>
    </body>
  </worldbody>
  <equality>
    <joint name="flap.latch.catch" joint1="slide" polycoef="0.01 0 0 0 0" active="true" class="flap.mechanism" solref="0.004 1" solimp="0.99 0.999 0.001" />
  </equality>
</mujoco>
