# A clamped rod droops under its own weight. Its shape depends only on gamma = weight x length^2 / bending rigidity.
# The pin holds the first edge, so the clamp acts at that edge's middle, which lies at x = 0.
time: {integrator: static, frames: 1}
parameters: {gamma: 10, span: 0.2, diameter: 0.0005, edge: span / 159.5}
bodies:
  strip:
    mesh: {line: {length: span + edge / 2, cells: 160}}
    parameterization: soft
    elements: edges
    thickness: diameter
    translate: [span / 2 - edge / 4, 0, 0]
    energies:
      stretch: &material {young: 16 * 1000 * 9.81 * span^3 / (gamma * diameter^2)}
      rod_bending: *material
    pins:
      clamp: {select: [0, 1]}
