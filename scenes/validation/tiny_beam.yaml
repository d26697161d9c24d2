# A silicon cantilever, 0.2 mm long, carries a micronewton at its tip. No default may depend on the scale.
time: {integrator: static, frames: 1}
gravity: [0, 0, 0]
bodies:
  beam:
    mesh: {box: {size: [2.0e-4, 1.0e-5, 2.0e-5], cells: [12, 1, 1]}}
    parameterization: soft
    order: 2
    density: 2330
    energies:
      stable_neo_hookean: {young: 1.7e11, poisson: 0}
      traction: {select: "X[0] > 0.999e-4", total: [0, -1.0e-6, 0]}
    pins:
      wall: {select: "X[0] < -0.999e-4"}
