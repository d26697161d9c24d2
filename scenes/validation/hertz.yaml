# A rigid, frictionless ball is pressed into a block that is large beside their patch of contact. A quarter of the
# block is modelled, with rollers on its planes of symmetry, and its cells grow away from the ball. The ball is flattened
# to a lens, so that its facets are small beside the radius of 1 m at its pole. It starts 5 mm clear, and ends 0.4 mm
# below the block's first surface.
time: {integrator: static, frames: 1}
gravity: [0, 0, 0]
contact: {friction: 0}
bodies:
  block:
    mesh: {file: meshes/graded_block.mesh}
    parameterization: soft
    order: 2
    energies: {linear: {young: 1.0e7, poisson: 0.3}}
    pins:
      x: {select: "X[0] < 1.0e-6", axes: [0]}
      z: {select: "X[2] < 1.0e-6", axes: [2]}
      far: {select: "X[0] > 1.999 or X[1] < -1.999 or X[2] > 1.999"}
  ball:
    mesh: {sphere: {radius: 1, subdivisions: 6}, scale: [0.2, 0.04, 0.2]}
    parameterization: static
    translate: [0, 0.045, 0]
    motion: X - [0, 0.54 * t, 0]
