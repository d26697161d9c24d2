# A soft block lands, slides and tips.
time: {dt: 0.01, frames: 15}
parameters: {young: 5.0e4, mu: 0.4, rho: 900, v0: [0.8, 0, 0.1], height: 0.056}
contact: {friction: mu}
bodies:
  ground: {mesh: {plane: {}}, parameterization: static}
  block:
    mesh: {box: {size: [0.1, 0.1, 0.1], cells: [2, 2, 2]}}
    parameterization: soft
    density: rho
    velocity: v0
    translate: [0, height, 0]
    energies: {neo_hookean: {young: young, poisson: 0.3}}
fit:
  parameters: [young, mu, rho, v0, height]
  loss: squared_norm(block.x[26] - [0.1, 0.1, 0]) + 1.0e-5 * squared_norm(block.contact_force)
