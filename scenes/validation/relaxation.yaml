# A viscoelastic cube is sheared at a steady rate of 2% a second, for twice its relaxation time.
time: {integrator: static, dt: 0.05, frames: 10}
gravity: [0, 0, 0]
bodies:
  cube:
    mesh: {box: {size: [1, 1, 1]}}
    parameterization: soft
    order: 1
    energies:
      neo_hookean: {mu: 1.0e4, lambda: 1.0e4}
      viscoelastic: {shear: 5.0e4, relaxation_time: 0.25}
    pins:
      base: {select: "X[1] < 0"}
      top: {select: "X[1] > 0", motion: "X + [0.02 * t, 0, 0]"}
