<mujoco model="flap">
  <compiler angle="radian"/>
  <default><geom type="box"/><joint damping="0.01"/></default>
  <worldbody>
    <body name="frame">
      <geom size=".05 .05 .01" mass=".2"/>
      <body name="flap" pos="0 0 .03">
        <joint name="hinge" axis="0 -1 0" range=".1 .7"/>
        <geom size=".025 .02 .005" pos=".025 0 0" mass=".02"/>
      </body>
      <body name="bolt" pos="-.04 0 .016">
        <joint name="slide" type="slide" axis="0 1 0" range="0 .02"/>
        <geom size=".005 .02 .005" mass=".004"/>
      </body>
    </body>
  </worldbody>
  <equality><joint name="catch" joint1="slide" polycoef=".01 0 0 0 0"/></equality>
</mujoco>
