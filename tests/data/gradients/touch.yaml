# Three bodies start in touch, and are eased apart.
time: {dt: 0.01, frames: 10}
parameters: {young: 3.0e4, grip: 0.4, speed: 0.6, rho: 900}
contact: {friction: grip}
bodies:
  floor: {mesh: {plane: {}}, parameterization: static}
  block:
    mesh: {box: {size: [0.1, 0.1, 0.1], cells: [2, 2, 2]}}
    parameterization: soft
    density: rho
    translate: [0, 0.05, 0]
    velocity: [speed, 0, 0]
    energies: {stable_neo_hookean: {young: young, poisson: 0.3}}
  lid: {mesh: {box: {size: [0.06, 0.02, 0.06]}}, parameterization: rigid, translate: [0.003, 0.11, 0.002]}
fit:
  parameters: [young, grip, speed, rho]
  loss: block.center_of_mass[0] + lid.center_of_mass[0] + 5 * lid.center_of_mass[1]
