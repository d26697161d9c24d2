<?xml version="1.0"?>
<!-- A desk arm with five axes and a parallel gripper. With all joints at zero it lies straight along x.
     The shoulder is 0.16 m up, the upper arm and the forearm are 0.25 m long, and the fingers end 0.16 m
     from the wrist. A positive angle lowers what lies beyond its joint. No two shapes overlap. -->
<robot name="desk_arm">
  <material name="slate"><color rgba="0.30 0.33 0.38 1"/></material>
  <material name="white"><color rgba="0.90 0.91 0.93 1"/></material>
  <material name="blue"><color rgba="0.27 0.55 0.82 1"/></material>

  <link name="base">
    <inertial>
      <origin xyz="0 0 0.0205"/>
      <mass value="2"/>
      <inertia ixx="0.00388" iyy="0.00388" izz="0.00723" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.0205"/>
      <geometry><cylinder radius="0.085" length="0.04"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.0205"/>
      <geometry><cylinder radius="0.085" length="0.04"/></geometry><material name="slate"/>
    </visual>
  </link>
  <link name="turret">
    <inertial>
      <origin xyz="0 0.0192 0.0497"/>
      <mass value="1.2"/>
      <inertia ixx="0.00452" iyy="0.00404" izz="0.0026" ixy="0" ixz="0" iyz="-0.00109"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.075" length="0.02"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.042 0.051"/>
      <geometry><cylinder radius="0.022" length="0.061"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.042 0.118" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.036" length="0.05"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.075" length="0.02"/></geometry><material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0.042 0.051"/>
      <geometry><cylinder radius="0.022" length="0.061"/></geometry><material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0.042 0.118" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.036" length="0.05"/></geometry><material name="blue"/>
    </visual>
  </link>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.113 0 0"/>
      <mass value="0.9"/>
      <inertia ixx="0.000338" iyy="0.00965" izz="0.00961" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.036" length="0.05"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.128 0 0" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.02" length="0.183"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.25 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.03" length="0.05"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.036" length="0.05"/></geometry><material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.128 0 0" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.02" length="0.183"/></geometry><material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.25 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.03" length="0.05"/></geometry><material name="white"/>
    </visual>
  </link>
  <link name="forearm">
    <inertial>
      <origin xyz="0.114 0 0"/>
      <mass value="0.5"/>
      <inertia ixx="0.00012" iyy="0.00507" izz="0.00505" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.03" length="0.04"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.1275 0 0" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.016" length="0.194"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.25 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.025" length="0.04"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.03" length="0.04"/></geometry><material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.1275 0 0" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.016" length="0.194"/></geometry><material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.25 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.025" length="0.04"/></geometry><material name="white"/>
    </visual>
  </link>
  <link name="wrist">
    <inertial>
      <origin xyz="0.00782 0 0"/>
      <mass value="0.2"/>
      <inertia ixx="6.46e-05" iyy="0.000102" izz="0.000111" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.025" length="0.05"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.038 0 0" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.018" length="0.025"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.025" length="0.05"/></geometry><material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.038 0 0" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.018" length="0.025"/></geometry><material name="blue"/>
    </visual>
  </link>
  <link name="hand">
    <inertial>
      <origin xyz="0.0125 0 0"/>
      <mass value="0.2"/>
      <inertia ixx="0.000228" iyy="3.71e-05" izz="0.000212" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.0125 0 0"/>
      <geometry><box size="0.025 0.11 0.04"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.0125 0 0"/>
      <geometry><box size="0.025 0.11 0.04"/></geometry><material name="slate"/>
    </visual>
  </link>
  <link name="left_finger">
    <inertial>
      <origin xyz="0.04 0.0052 0"/>
      <mass value="0.03"/>
      <inertia ixx="1.69e-06" iyy="1.74e-05" izz="1.62e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.04 0.0052 0"/>
      <geometry><box size="0.08 0.01 0.024"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.04 0.0052 0"/>
      <geometry><box size="0.08 0.01 0.024"/></geometry><material name="blue"/>
    </visual>
  </link>
  <link name="right_finger">
    <inertial>
      <origin xyz="0.04 -0.0052 0"/>
      <mass value="0.03"/>
      <inertia ixx="1.69e-06" iyy="1.74e-05" izz="1.62e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.04 -0.0052 0"/>
      <geometry><box size="0.08 0.01 0.024"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.04 -0.0052 0"/>
      <geometry><box size="0.08 0.01 0.024"/></geometry><material name="blue"/>
    </visual>
  </link>

  <joint name="pan" type="revolute">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.042"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="20" velocity="3"/>
    <dynamics damping="0.2"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0.094 0.118"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="0.3" effort="20" velocity="3"/>
    <dynamics damping="0.2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.25 -0.047 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="12" velocity="3"/>
    <dynamics damping="0.1"/>
  </joint>
  <joint name="tilt" type="revolute">
    <parent link="forearm"/>
    <child link="wrist"/>
    <origin xyz="0.25 -0.047 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="4" velocity="4"/>
    <dynamics damping="0.02"/>
  </joint>
  <joint name="roll" type="revolute">
    <parent link="wrist"/>
    <child link="hand"/>
    <origin xyz="0.053 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-3" upper="3" effort="2" velocity="4"/>
    <dynamics damping="0.02"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="hand"/>
    <child link="left_finger"/>
    <origin xyz="0.027 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.2"/>
    <dynamics damping="1"/>
  </joint>
  <joint name="other_grip" type="prismatic">
    <parent link="hand"/>
    <child link="right_finger"/>
    <origin xyz="0.027 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.2"/>
    <dynamics damping="1"/>
    <mimic joint="grip"/>
  </joint>
</robot>
