<?xml version="1.0"?>
<robot xmlns:drake="http://drake.mit.edu" name="flap">
  <link name="frame">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.000173333333333" ixy="0" ixz="0" iyy="0.000173333333333" iyz="0" izz="0.000333333333333" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/flap.frame.visual.0.stl" />
      </geometry>
      <material name="colour">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <collision name="frame.box_0">
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.1 0.1 0.02" />
      </geometry>
      <drake:proximity_properties>
        <drake:mu_static value="0.6" />
        <drake:mu_dynamic value="0.5" />
      </drake:proximity_properties>
    </collision>
    <contact>
      <lateral_friction value="0.5" />
      <restitution value="0.2" />
    </contact>
  </link>
  <gazebo reference="frame">
    <mu1>0.5</mu1>
    <mu2>0.5</mu2>
  </gazebo>
  <link name="flap">
    <inertial>
      <origin xyz="0.025 0 0" rpy="0 0 0" />
      <mass value="0.02" />
      <inertia ixx="2.83333333333e-06" ixy="0" ixz="0" iyy="4.33333333333e-06" iyz="0" izz="6.83333333333e-06" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/flap.flap.visual.0.stl" />
      </geometry>
      <material name="colour">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <collision name="flap.box_0">
      <origin xyz="0.025 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.05 0.04 0.01" />
      </geometry>
      <drake:proximity_properties>
        <drake:mu_static value="0.6" />
        <drake:mu_dynamic value="0.5" />
      </drake:proximity_properties>
    </collision>
    <contact>
      <lateral_friction value="0.5" />
      <restitution value="0.2" />
    </contact>
  </link>
  <gazebo reference="flap">
    <mu1>0.5</mu1>
    <mu2>0.5</mu2>
  </gazebo>
  <link name="bolt">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.004" />
      <inertia ixx="5.66666666667e-07" ixy="0" ixz="0" iyy="6.6666666667e-08" iyz="0" izz="5.66666666667e-07" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/flap.bolt.visual.0.stl" />
      </geometry>
      <material name="colour">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <collision name="bolt.box_0">
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.01 0.04 0.01" />
      </geometry>
      <drake:proximity_properties>
        <drake:mu_static value="0.6" />
        <drake:mu_dynamic value="0.5" />
      </drake:proximity_properties>
    </collision>
    <contact>
      <lateral_friction value="0.5" />
      <restitution value="0.2" />
    </contact>
  </link>
  <gazebo reference="bolt">
    <mu1>0.5</mu1>
    <mu2>0.5</mu2>
  </gazebo>
  <link name="world" />
  <joint name="frame_fixed" type="fixed">
    <parent link="world" />
    <child link="frame" />
    <origin xyz="0 0 0" rpy="0 0 0" />
  </joint>
  <joint name="hinge" type="revolute">
    <parent link="frame" />
    <child link="flap" />
    <origin xyz="0 0 0.03" rpy="0 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="0.1" upper="0.7" effort="1000" velocity="1000" />
    <dynamics damping="0.01" friction="0" />
  </joint>
  <joint name="slide" type="prismatic">
    <parent link="frame" />
    <child link="bolt" />
    <origin xyz="-0.04 0 0.016" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="0" upper="0.02" effort="1000" velocity="1000" />
    <dynamics damping="0.01" friction="0" />
  </joint>
</robot>
