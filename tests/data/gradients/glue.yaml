# Pairs within a distance remember where they met. An energy reads constant().
time: {dt: 0.01, frames: 6, integrator: bdf2}
gravity: [0, 0, 0]
contact: {enabled: false}
parameters: {stiffness: 300, setting: 30, approach: 0.3, lag: 200}
bodies:
  a: {mesh: {box: {size: [0.1, 0.1, 0.1]}}, parameterization: affine, velocity: [approach, 0.1, 0]}
  b: {mesh: {box: {size: [0.1, 0.1, 0.1]}}, parameterization: affine, translate: [0.1245, 0, 0]}
primitives:
  glue:
    connect:
      ends: {to: [a.vertices, b.vertices], within: 0.02}
    attributes:
      gap: norm(join(ends, x)[1] - join(ends, x)[0])
    state: {rest: gap, age: 0}
    update: {age: age + setting * dt}
    energies:
      bond: stiffness * (1 - exp(-age)) * (gap - rest)^2 + lag * constant(join(ends, x)[0][1] - join(ends, x)[1][1]) * gap
fit:
  parameters: [stiffness, setting, approach, lag]
  final_loss: dot(b.velocity, [1, 2, 3])
