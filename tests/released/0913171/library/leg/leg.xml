<mujoco model="leg">
  <compiler angle="radian"/>
  <default><geom type="box" condim="1" friction="0.7"/><joint damping="0.01"/></default>
  <worldbody>
    <body name="hip">
      <geom size=".03 .03 .03" mass=".2"/>
      <body name="shank" pos="0 0 -.09">
        <joint name="roll" axis="1 0 0" range="-.2 .2"/>
        <joint name="pitch" axis="0 1 0" range="-.1 .3" ref=".1"/>
        <geom size=".01 .01 .04" mass=".03"/>
        <site name="foot" pos="0 0 -.04"/>
      </body>
    </body>
  </worldbody>
  <tendon><fixed name="sum"><joint joint="roll" coef="1"/><joint joint="pitch" coef="1"/></fixed></tendon>
  <actuator><motor name="pull" tendon="sum" ctrlrange="-.01 .01"/></actuator>
  <sensor><framepos objtype="site" objname="foot"/></sensor>
</mujoco>
