<mujoco>
  <compiler angle="radian"/>
  <asset><mesh name="wedge" vertex="0 -.01 0  .05 -.01 0  0 .01 0  .05 .01 0  0 -.01 .02  0 .01 .02  .01 0 .023"/></asset>
  <worldbody>
    <body name="base">
      <freejoint/>
      <geom type="box" size=".1 .06 .01" pos="0 0 .01"/>
      <body name="arm" pos="-.06 0 .0205" euler="0 0 0.3">
        <joint name="swing" axis="0 0 1" range="-0.4 0.4" damping="0.01" frictionloss="0.002" armature="0.0001"/>
        <geom type="mesh" mesh="wedge"/>
      </body>
      <body name="follower" pos=".04 -.03 .0305">
        <joint name="follow" axis="0 0 1" range="-0.4 0.4" damping="0.01"/>
        <geom type="capsule" size=".01" fromto="0 0 0 .03 0 0"/>
      </body>
      <body name="slider" pos=".04 .035 .0305">
        <joint name="slide" type="slide" axis="1 0 0" range="0 0.03" damping="1"/>
        <geom type="cylinder" size=".01 .01"/>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="follow" joint2="swing" polycoef="0 0.5 0 0 0"/></equality>
  <tendon><fixed name="cord"><joint joint="swing" coef="0.5"/><joint joint="follow" coef="0.5"/></fixed></tendon>
  <actuator><position joint="swing" kp="0.5" kv="0.01" forcerange="-1 1"/></actuator>
</mujoco>
