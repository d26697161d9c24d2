# A pinned bar. Each kind of parameter reaches the loss: live ones, a table, a mass, a start and a rest shape.
time: {dt: 0.01, frames: 10}
parameters: {young: 2.0e5, nu: 0.3, rho: 900, g: 9.81, v0: [0, 0.2, 0.1], lift: {times: [0, 0.05, 0.1], values: [0, 0.01, 0.005]}, bow: 0.05}
gravity: [0, -g, 0]
contact: {enabled: false}
bodies:
  bar:
    mesh: {box: {size: [0.2, 0.04, 0.04], cells: [5, 1, 1]}}
    parameterization: soft
    order: 1
    density: rho
    velocity: v0
    displace: [0, "bow * (X[0] + 0.1)^2", 0]
    energies: {neo_hookean: {young: young, poisson: nu}}
    pins: {end: {select: "X[0] < -0.099", motion: "X + [0, lift, 0]"}}
fit:
  parameters: [young, nu, rho, g, v0, lift, bow]
  loss: squared_norm(bar.center_of_mass - [0, 0.02, 0.01]) + 0.01 * bar.velocity[1]^2
  final_loss: bar.x[23][1] + 1.0e-4 * bar.angular_velocity[2] + 0.01 * bar.orientation[0, 1]
