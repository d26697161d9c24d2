# A rubber beam, clamped at one end, sags under its own weight. `--fit` finds the shape in which to cast it so that it
# hangs straight. The parameter has a row for each vertex.
time: {integrator: static, frames: 1}
parameters:
  shift: zeros(44, 3)
contact: {enabled: false}
bodies:
  beam:
    mesh: {box: {size: [0.2, 0.02, 0.02], cells: [10, 1, 1]}}
    parameterization: soft
    displace: shift
    energies: {neo_hookean: {young: 5.0e5, poisson: 0.3}}
    pins: {wall: {select: "X[0] < -0.099"}}
fit:
  parameters: [shift]
  final_loss: beam.x[10][1]^2
