# A motor turns a crank, whose rod drives a ram into a block of jelly. stats.jsonl has the motor's torque.
time: {dt: 0.01, frames: 200}
bodies:
  ground: {mesh: {plane: {}}, parameterization: static}
  wall: {mesh: {box: {size: [0.04, 0.2, 0.24]}}, parameterization: static, translate: [0.67, 0.1, 0]}
  crank: {mesh: {box: {size: [0.12, 0.04, 0.02]}}, parameterization: rigid, translate: [-0.04, 0.12, -0.085]}
  rod: {mesh: {box: {size: [0.42, 0.025, 0.015]}}, parameterization: rigid, translate: [0.12, 0.12, -0.063]}
  ram: {mesh: {box: {size: [0.1, 0.08, 0.1]}}, parameterization: affine, translate: [0.32, 0.12, 0]}
  jelly:
    mesh: {box: {size: [0.15, 0.18, 0.15], cells: [6, 7, 6]}}
    parameterization: soft
    translate: [0.57, 0.092, 0]
    energies:
      neo_hookean: {young: 5.0e4, poisson: 0.45}

joints:
  shaft: {type: hinge, between: crank, point: [0, 0.12, -0.085], axis: [0, 0, 1], motor: {velocity: 360, max_force: 50}}
  big_end: {type: hinge, between: [crank, rod], point: [-0.08, 0.12, -0.073], axis: [0, 0, 1]}
  small_end: {type: ball, between: [rod, ram], point: [0.32, 0.12, -0.053]}
  guide: {type: slider, between: ram, axis: [1, 0, 0]}
