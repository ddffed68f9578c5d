<?xml version="1.0"?>
<robot name="linkage">
  <link name="base">
    <inertial>
      <origin xyz="0 0 0.01" rpy="0 0 0" />
      <mass value="0.562329271083" />
      <inertia ixx="0.00069353943434" ixy="0" ixz="0" iyy="0.00189317521265" iyz="0" izz="0.00254922602891" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/linkage.base.visual.0.obj" />
      </geometry>
      <material name="colour">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0 0 0.01" rpy="0 0 0" />
      <geometry>
        <box size="0.2 0.12 0.02" />
      </geometry>
    </collision>
  </link>
  <link name="arm">
    <inertial>
      <origin xyz="0.0175337845665 0 0.0079121619256" rpy="0 0 0" />
      <mass value="0.0144487389173" />
      <inertia ixx="8.7356861087e-07" ixy="0" ixz="4.1521194829e-07" iyy="2.46681869596e-06" iyz="0" izz="2.48360476413e-06" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/linkage.arm.visual.0.obj" />
      </geometry>
      <material name="colour">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="meshes/arm.hulls.obj" />
      </geometry>
    </collision>
  </link>
  <link name="follower">
    <inertial>
      <origin xyz="0.015 0 0" rpy="0 0 0" />
      <mass value="0.0158821201465" />
      <inertia ixx="7.4270344028e-07" ixy="0" ixz="0" iyy="2.93787661491e-06" iyz="0" izz="2.93787661491e-06" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/linkage.follower.visual.0.obj" />
      </geometry>
      <material name="colour">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="meshes/follower.hulls.obj" />
      </geometry>
    </collision>
  </link>
  <link name="slider">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.00733986985284" />
      <inertia ixx="4.27635794715e-07" ixy="0" ixz="0" iyy="4.27635794715e-07" iyz="0" izz="3.65946932574e-07" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="../mjcf/meshes/linkage.slider.visual.0.obj" />
      </geometry>
      <material name="colour">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.01" length="0.02" />
      </geometry>
    </collision>
  </link>
  <joint name="swing" type="revolute">
    <parent link="base" />
    <child link="arm" />
    <origin xyz="-0.06 0 0.0205" rpy="0 0 0.3" />
    <axis xyz="0 0 1" />
    <limit lower="-0.4" upper="0.4" effort="1" velocity="1000" />
    <dynamics damping="0.01" friction="0.002" />
  </joint>
  <joint name="follow" type="revolute">
    <parent link="base" />
    <child link="follower" />
    <origin xyz="0.04 -0.03 0.0305" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-0.4" upper="0.4" effort="1000" velocity="1000" />
    <dynamics damping="0.01" friction="0" />
    <mimic joint="swing" multiplier="0.5" offset="0" />
  </joint>
  <joint name="slide" type="prismatic">
    <parent link="base" />
    <child link="slider" />
    <origin xyz="0.04 0.035 0.0305" rpy="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="0" upper="0.03" effort="1000" velocity="1000" />
    <dynamics damping="1" friction="0" />
  </joint>
</robot>
