<mujoco model="leg">
  <compiler angle="radian" />
  <option integrator="Euler" cone="elliptic" impratio="10" timestep="0.002" />
  <default>
    <default class="leg.visual">
      <mesh inertia="shell" scale="1 1 1" maxhullvert="100000" />
      <geom group="2" contype="0" conaffinity="0" density="0" pos="0 0 0" quat="1 0 0 0" rgba="0.5 0.5 0.5 1" fluidshape="none" />
      <material emission="0" reflectance="0" texrepeat="1 1" texuniform="false" />
    </default>
    <default class="leg.collider">
      <mesh inertia="shell" scale="1 1 1" maxhullvert="100000" />
      <geom group="3" contype="1" conaffinity="1" mass="0" priority="0" solmix="1" friction="1 0.005 0.0001" condim="3" solimp="0.9 0.95 0.001 0.5 2" gap="0" pos="0 0 0" quat="1 0 0 0" rgba="0.5 0.5 0.5 1" fluidshape="none" solref="0.005 1" margin="0" />
      <pair condim="3" solimp="0.9 0.95 0.001 0.5 2" gap="0" solreffriction="0 0" solref="0.005 1" margin="0" />
    </default>
    <default class="leg.mechanism">
      <joint ref="0" springref="0" springdamper="0 0" limited="false" range="0 0" margin="0" stiffness="0" group="0" actuatorfrclimited="false" actuatorfrcrange="0 0" actuatorgravcomp="false" solimplimit="0.9 0.95 0.001 0.5 2" solimpfriction="0.9 0.95 0.001 0.5 2" />
      <equality active="true" solimp="0.9 0.95 0.001 0.5 2" />
      <tendon damping="0" frictionloss="0" limited="false" range="0 0" margin="0" stiffness="0" group="0" />
      <position inheritrange="0" />
      <general gear="1 0 0 0 0 0" group="0" dyntype="none" dynprm="1 0 0" gaintype="fixed" biastype="none" gainprm="1 0 0" biasprm="0 0 0" actearly="false" actlimited="false" ctrllimited="false" ctrlrange="0 0" forcelimited="false" forcerange="0 0" />
    </default>
  </default>
  <asset>
    <material name="leg.colour" class="leg.visual" rgba="0.5 0.5 0.5 1" metallic="0" roughness="0.5" specular="0.25" shininess="0.5" />
    <mesh name="leg.hip.visual_0" class="leg.visual" file="meshes/leg.hip.visual.0.stl" />
    <mesh name="leg.shank.visual_0" class="leg.visual" file="meshes/leg.shank.visual.0.stl" />
  </asset>
  <worldbody>
    <body name="hip" pos="0 0 0" quat="1 0 0 0">
      <inertial pos="0 0 0" quat="1 0 0 0" mass="0.2" diaginertia="0.00012 0.00012 0.00012" />
      <geom name="leg.hip.visual_0" class="leg.visual" type="mesh" mesh="leg.hip.visual_0" material="leg.colour" />
      <geom name="leg.hip.box_0" class="leg.collider" friction="0.7 0.005 0.0001" type="box" size="0.03 0.03 0.03" pos="0 0 0" quat="1 0 0 0" condim="1" />
      <body name="shank" pos="0 0 -0.09" quat="1 0 0 0">
        <joint name="roll" class="leg.mechanism" type="hinge" pos="0 0 0" axis="1 0 0" limited="true" range="-0.2 0.2" frictionloss="0" damping="0.01" armature="0" solreflimit="0.02 1" solimplimit="0.9 0.95 0.001 0.5 2" solreffriction="0.02 1" solimpfriction="0.9 0.95 0.001 0.5 2" />
        <inertial pos="0 0 0" quat="1 0 0 0" mass="0.03" diaginertia="1.7e-05 1.7e-05 2e-06" />
        <joint name="pitch" class="leg.mechanism" type="hinge" pos="0 0 0" axis="0 1 0" limited="true" range="-0.1 0.3" frictionloss="0" damping="0.01" armature="0" solreflimit="0.02 1" solimplimit="0.9 0.95 0.001 0.5 2" solreffriction="0.02 1" solimpfriction="0.9 0.95 0.001 0.5 2" ref="0.1" />
        <geom name="leg.shank.visual_0" class="leg.visual" type="mesh" mesh="leg.shank.visual_0" material="leg.colour" />
        <geom name="leg.shank.box_0" class="leg.collider" friction="0.7 0.005 0.0001" type="box" size="0.01 0.01 0.04" pos="0 0 0" quat="1 0 0 0" condim="1" />
        <site name="foot" pos="0 0 -0.04" quat="1 0 0 0" size="0.005 0.005 0.005" />
      </body>
    </body>
  </worldbody>
  <tendon>
    <fixed name="sum" springlength="0" class="leg.mechanism">
      <joint joint="roll" coef="1" />
      <joint joint="pitch" coef="1" />
    </fixed>
  </tendon>
  <actuator>
    <general name="pull" tendon="sum" ctrlrange="-0.01 0.01" ctrllimited="true" class="leg.mechanism" />
  </actuator>
  <sensor>
    <framepos objtype="site" objname="foot" />
  </sensor>
</mujoco>
