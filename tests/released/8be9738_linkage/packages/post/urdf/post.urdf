<?xml version="1.0"?>
<robot name="post">
  <link name="post">
    <inertial>
      <origin xyz="0.03 0.02 0.0125" rpy="0 0 0" />
      <mass value="0.162" />
      <inertia ixx="3.00375e-05" ixy="0" ixz="0" iyy="5.70375e-05" iyz="0" izz="7.02e-05" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/post.visual.0.obj" />
      </geometry>
      <material name="no.surface">
        <color rgba="0.9063 0.9063 0.9063 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0.03 0.02 0.0125" rpy="0 0 0" />
      <geometry>
        <box size="0.06 0.04 0.025" />
      </geometry>
    </collision>
  </link>
  <link name="world" />
  <joint name="base_weld" type="fixed">
    <parent link="world" />
    <child link="post" />
    <origin xyz="0 0 0" rpy="0 0 0" />
  </joint>
</robot>
