# Stiff cubes pour onto a sheet that is held at its border. There are 1,920 cubes and 100 x 100 squares for each unit of `size`.
time: {dt: 0.01, frames: 100, integrator: implicit_euler}
gravity: [0, -9.8, 0]
parameters: {size: 1, s: sqrt(size), n: floor(100 * s + 0.5), columns: floor(16 * s + 0.5), rows: floor(15 * s + 0.5)}
contact: {distance: 0.001, friction: 0.2, slip_velocity: 0.01, friction_iterations: 1}
solver: {newton: {tolerance: 0.05}, linear: {tolerance: 0.01}}

bodies:
  sheet:
    mesh: {grid: {size: [2 * s, 2 * s], cells: [n, n]}}
    parameterization: soft
    elements: triangles
    thickness: 0.002
    density: 200
    energies:
      membrane: {young: 5.0e6, poisson: 0.3}
      bending: {young: 5.0e6, poisson: 0.3}
    pins: {border: {select: "max(abs(X[0]), abs(X[2])) > 0.999 * s"}}
  cube:
    mesh: {box: {size: [0.03, 0.03, 0.03]}}
    parameterization: affine
    energies: {orthogonality: {stiffness: 1.0e8}}
    rotate: {axis: [1, 2, 3], degrees: 25}
    translate: [-0.385 * s, 0.05, -0.385 * s]
    instances: {grid: {count: [columns, 8, rows], spacing: [0.051, 0.051, 0.055]}}
