<?xml version="1.0"?>
<robot xmlns:drake="http://drake.mit.edu" name="leg">
  <link name="hip">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.00012" ixy="0" ixz="0" iyy="0.00012" iyz="0" izz="0.00012" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/leg.hip.visual.0.stl" />
      </geometry>
      <material name="colour">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <collision name="hip.box_0">
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.06 0.06 0.06" />
      </geometry>
      <drake:proximity_properties>
        <drake:mu_static value="0.7" />
        <drake:mu_dynamic value="0.7" />
      </drake:proximity_properties>
    </collision>
    <contact>
      <lateral_friction value="0.7" />
      <restitution value="0.2" />
    </contact>
  </link>
  <gazebo reference="hip">
    <mu1>0.7</mu1>
    <mu2>0.7</mu2>
  </gazebo>
  <link name="roll_frame">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="1e-06" />
      <inertia ixx="1e-09" ixy="0" ixz="0" iyy="1e-09" iyz="0" izz="1e-09" />
    </inertial>
  </link>
  <link name="shank">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.03" />
      <inertia ixx="1.7e-05" ixy="0" ixz="0" iyy="1.7e-05" iyz="0" izz="2e-06" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/leg.shank.visual.0.stl" />
      </geometry>
      <material name="colour">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <collision name="shank.box_0">
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.02 0.02 0.08" />
      </geometry>
      <drake:proximity_properties>
        <drake:mu_static value="0.7" />
        <drake:mu_dynamic value="0.7" />
      </drake:proximity_properties>
    </collision>
    <contact>
      <lateral_friction value="0.7" />
      <restitution value="0.2" />
    </contact>
  </link>
  <gazebo reference="shank">
    <mu1>0.7</mu1>
    <mu2>0.7</mu2>
  </gazebo>
  <link name="world" />
  <joint name="hip_fixed" type="fixed">
    <parent link="world" />
    <child link="hip" />
    <origin xyz="0 0 0" rpy="0 0 0" />
  </joint>
  <joint name="roll" type="revolute">
    <parent link="hip" />
    <child link="roll_frame" />
    <origin xyz="0 0 -0.09" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.2" upper="0.2" effort="1000" velocity="1000" />
    <dynamics damping="0.01" friction="0" />
  </joint>
  <joint name="pitch" type="revolute">
    <parent link="roll_frame" />
    <child link="shank" />
    <origin xyz="0 0 0" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.2" upper="0.2" effort="1000" velocity="1000" />
    <dynamics damping="0.01" friction="0" />
  </joint>
</robot>
