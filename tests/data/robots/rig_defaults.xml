<mujoco>
  <default>
    <geom density="800" friction="0.7"/>
    <default class="limb">
      <geom type="capsule" size="0.02"/>
      <joint axis="0 1 0" damping="0.05"/>
      <default class="geared">
        <joint armature="0.05" range="-90 90"/>
        <position kp="20" gear="2" forcerange="-6 6"/>
      </default>
    </default>
  </default>
</mujoco>
