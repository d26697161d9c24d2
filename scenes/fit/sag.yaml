# A rubber beam, clamped at one end, sags by a fifth of its length under its own weight. `--fit` finds the shape in
# which to cast it so that it hangs straight. That shape is a polynomial in s, which runs from the wall to the tip.
time: {integrator: static, frames: 1}
parameters:
  rise: [0, 0, 0] # m
  reach: [0, 0]
contact: {enabled: false}
define:
  functions:
    camber(s): "[dot(reach, [s^2, s^3]), dot(rise, [s^2, s^3, s^4]), 0]"
bodies:
  beam:
    mesh: {box: {size: [0.2, 0.02, 0.02], cells: [12, 1, 1]}}
    parameterization: soft
    order: 2
    translate: [0.1, -0.01, -0.01]
    displace: camber(X[0] / 0.2)
    energies: {neo_hookean: {young: 1.5e6, poisson: 0.3}}
    pins: {wall: {select: "X[0] < 0.001"}}
fit:
  parameters:
    rise: {min: -0.2, max: 0.2}
    reach: {min: -0.1, max: 0.1}
  # Four vertices along one of the top edges
  final_loss: >
    squared_norm(beam.x[42] - [0.05, 0, 0]) + squared_norm(beam.x[45] - [0.1, 0, 0])
    + squared_norm(beam.x[48] - [0.15, 0, 0]) + squared_norm(beam.x[51] - [0.2, 0, 0])
