# Statics with no contact, a moving pin, and a primitive that has a DOF.
time: {integrator: static, dt: 0.1}
contact: {enabled: false}
solver: {newton: {tolerance: 1.0e-6}}
bodies:
  bar:
    mesh: {box: {size: [0.2, 0.1, 0.1], cells: [2, 1, 1]}}
    parameterization: soft
    energies: {stable_neo_hookean: {young: 1.0e6, poisson: 0.3}}
    pins: {end: {select: "X[0] < -0.09", motion: "X + [0, 0.1 * t, 0]"}}
  bob: {mesh: {box: {size: [0.1, 0.1, 0.1]}}, parameterization: affine, translate: [1, 0, 0], pins: {top: {select: [2, 3, 6]}}}
primitives:
  gauge:
    dofs: {reading: 0}
    connect: {tip: {to: bar.vertices, indices: [11]}}
    energies: {follow: "100 * (reading - join(tip, x[1]))^2 + 100 * reading^2"}
