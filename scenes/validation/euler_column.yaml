# A perfectly straight column of quadratic tets is clamped at its foot, and carries twice Euler's load.
time: {integrator: static, frames: 1}
gravity: [0, 0, 0]
parameters:
  rigidity: 1.0e9 * 0.04 * 0.02^3 / 12
  euler: pi^2 * rigidity / 4
bodies:
  column:
    mesh: {box: {size: [1, 0.02, 0.04], cells: [20, 1, 1]}}
    parameterization: soft
    order: 2
    energies:
      stable_neo_hookean: {young: 1.0e9, poisson: 0}
      traction: {select: "X[0] > 0.499", total: [-2 * euler, 0, 0]}
    pins:
      foot: {select: "X[0] < -0.499"}
