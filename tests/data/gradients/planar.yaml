# A quadratic, nearly incompressible square slides down a line.
dimension: 2
time: {dt: 0.01, frames: 8, integrator: implicit_euler}
parameters: {young: 5.0e4, poisson: 0.495, rub: 0.3, tilt: 3, firm: 1.0e4}
gravity: [tilt, -9.81]
contact: {friction: rub, slip_velocity: 0.01, stiffness: firm, distance: 0.002}
bodies:
  floor: {mesh: {plane: {}}, parameterization: static}
  square:
    mesh: {box: {size: [0.1, 0.1], cells: [2, 2]}}
    parameterization: soft
    translate: [0, 0.052]
    velocity: [0.2, 0]
    energies: {neo_hookean: {young: young, poisson: poisson}}
  curved:
    mesh: {box: {size: [0.1, 0.1], cells: [1, 1]}}
    parameterization: soft
    order: 2
    translate: [0.01, 0.154]
    energies: {neo_hookean: {young: young}}
fit:
  parameters: [young, poisson, rub, tilt, firm]
  loss: square.x[8][0] + square.x[8][1] + curved.x[3][0] + 1.0e-5 * curved.angular_velocity
