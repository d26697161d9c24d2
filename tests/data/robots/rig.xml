<!-- Most of what MJCF can say of a mechanism. The tests hold MuJoCo's answers for it. -->
<mujoco model="rig">
  <compiler eulerseq="zXy"/>
  <include file="rig_defaults.xml"/>
  <asset>
    <mesh name="wedge" scale="0.1 -0.1 0.2" refpos="0.5 0 0" refquat="1 0 0.3 0" inertia="convex"
          vertex="0 0 0  1 0 0  0 1 0  0 0 1  1 1 0  0.2 0.2 0.2"/>
  </asset>
  <worldbody>
    <light/>
    <body name="post" pos="0 0 1" euler="10 20 30">
      <geom type="box" size="0.05 0.04 0.03"/>
      <body name="boom" pos="0.1 0 0" axisangle="1 2 0 25" childclass="limb">
        <joint name="swing" axis="0 0 1" ref="10" springref="30" stiffness="2"/>
        <joint name="dip" class="geared" pos="0.01 0 0"/>
        <geom fromto="0 0 0 0.3 0 0.05"/>
        <geom type="ellipsoid" size="0.03 0.04 0.05" pos="0.15 0.1 0" xyaxes="1 1 0 0 1 1" mass="0.3"/>
        <frame pos="0.35 0 0" zaxis="0 1 1">
          <body name="slide">
            <joint name="reach" type="slide" axis="1 0 0" range="-0.1 0.1" frictionloss="0.5"/>
            <geom type="cylinder" size="0.03" fromto="0 0 0 0.1 0 0"/>
            <body name="left" pos="0.15 0.05 0" quat="3 0 0 1">
              <joint name="left"/>
              <geom type="mesh" mesh="wedge" pos="0.05 0 0"/>
            </body>
            <body name="right" pos="0.15 -0.15 0">
              <joint name="right" springdamper="0.2 0.5"/>
              <inertial mass="0.2" pos="0.05 0 0" fullinertia="2e-4 3e-4 4e-4 1e-5 -2e-5 3e-5"/>
              <body name="tip" pos="0.1 0 0">
                <joint name="tip"/>
                <geom type="box" size="0.03 0.01 0.02" pos="0.04 0 0" shellinertia="true" density="5"/>
              </body>
            </body>
          </body>
        </frame>
      </body>
    </body>
    <body name="bob" pos="0 0.6 1" gravcomp="0.4">
      <joint name="socket" type="ball" damping="0.02" armature="0.003" stiffness="0.3"/>
      <geom type="capsule" size="0.03 0.1" pos="0.1 0.02 -0.05" euler="0 70 0"/>
    </body>
    <body name="puck" pos="0 -0.8 1">
      <joint name="float" type="free" damping="0.05" armature="0.01"/>
      <geom type="box" size="0.05 0.08 0.02" pos="0.02 0 0"/>
    </body>
  </worldbody>
  <tendon>
    <fixed name="both" stiffness="0.5" damping="0.02" range="-1 1">
      <joint joint="left" coef="0.5"/>
      <joint joint="right" coef="-0.7"/>
    </fixed>
  </tendon>
  <equality>
    <joint joint1="tip" joint2="right" polycoef="0 0.5 0.4 0 0"/>
  </equality>
  <actuator>
    <position name="hold" joint="dip" class="geared" dampratio="0.7"/>
    <velocity name="brake" joint="dip" kv="0.3" forcerange="-0.1 0.2"/>
    <motor name="push" joint="reach" gear="-3" ctrlrange="-1 1"/>
    <general name="close" tendon="both" gainprm="0.01" biastype="affine" biasprm="0.05 -2 -0.1" forcerange="-0.4 0.3"/>
    <damper name="drag" joint="swing" kv="0.5" ctrlrange="0 2"/>
    <motor name="twist" joint="socket" gear="0.1 0 0.05"/>
    <motor name="kick" joint="float" gear="1 0 5 0 0.05 0"/>
  </actuator>
  <sensor>
    <jointpos joint="dip"/>
  </sensor>
  <keyframe>
    <key name="ready" qpos="0.3 -0.2 0.02 0.1 0.2 0.116  0.98 0.1 -0.1 0.14  0.1 -0.8 1.2 0.8 0 0.6 0"
         qvel="0.5 0 0.05 0 0 0  1 -0.5 0.3  0.2 0 0.5 1 2 -1" ctrl="-0.5 1 2 40 1.5 0.5 1"/>
  </keyframe>
</mujoco>
