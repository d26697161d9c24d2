# Cook's membrane: a tapered panel in plane strain, clamped on its long side and sheared on its short one. It bends,
# its elements are skewed, and as Poisson's ratio nears 0.5 plain elements lock.
dimension: 2
time: {integrator: static, frames: 1}
gravity: [0, 0]
parameters: {modulus: 70, ratio: 1 / 3}
bodies:
  panel:
    mesh: {file: meshes/cook.obj}
    parameterization: soft
    energies:
      linear: {young: modulus, poisson: ratio}
      traction: {select: "X[0] > 47.99", total: [0, 100]}
    pins:
      wall: {select: "X[0] < 0.01"}
