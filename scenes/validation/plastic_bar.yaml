# A steel bar is stretched by 0.5%, four times as far as it takes to yield, and is then let go.
time: {integrator: static, dt: 0.25, frames: 5}
gravity: [0, 0, 0]
bodies:
  bar:
    mesh: {box: {size: [0.2, 0.05, 0.05], cells: [4, 1, 1]}}
    parameterization: soft
    order: 1
    energies: {plastic: {young: 2.0e11, poisson: 0.3, yield_stress: 2.5e8, hardening: 1.0e10}}
    pins:
      grip: {select: "X[0] > 0.099", axes: [0], motion: "X + [0.001 * t, 0, 0]", until: 1.1}
      x: {select: "X[0] < -0.099", axes: [0]}
      y: {select: "X[1] < 0", axes: [1]}
      z: {select: "X[2] < 0", axes: [2]}
