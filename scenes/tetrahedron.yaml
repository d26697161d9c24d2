# The smallest scene: a stiff tetrahedron falls on the ground.
time: {dt: 0.01, frames: 100}
bodies:
  ground: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  tetrahedron:
    mesh: {vertices: [[0, 0, 0], [0.2, 0, 0], [0, 0.2, 0], [0, 0, 0.2]], tets: [[0, 1, 2, 3]]}
    parameterization: affine
    rotate: {axis: [1, 0, 1], degrees: 20}
    translate: [0, 0.3, 0]
