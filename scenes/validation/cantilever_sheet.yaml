# The same for a strip of a sheet. With a Poisson ratio of 0 it bends in one plane. The pin holds the first row of
# cells, so the clamp acts at that row's middle, which lies at x = 0.
time: {integrator: static, frames: 1}
parameters: {gamma: 10, span: 0.2, depth: 0.0002, edge: span / 59.5}
bodies:
  strip:
    mesh: {grid: {size: [span + edge / 2, 0.02], cells: [60, 4]}}
    parameterization: soft
    elements: triangles
    thickness: depth
    translate: [span / 2 - edge / 4, 0, 0]
    energies:
      membrane: &material {young: 12 * 1000 * 9.81 * span^3 / (gamma * depth^2), poisson: 0}
      bending: *material
    pins:
      clamp: {select: "X[0] < edge"}
