# A cloth drapes over a ball. It has 2,304 squares for each unit of `size`.
time: {dt: 0.01, frames: 100, integrator: implicit_euler}
parameters: {size: 1, n: floor(48 * sqrt(size) + 0.5)}
contact: {distance: 0.0005, friction: 0.3, slip_velocity: 0.1, friction_iterations: 1}

bodies:
  ball: {mesh: {sphere: {radius: 0.2, subdivisions: 3}}, parameterization: static}
  cloth:
    mesh: {grid: {size: [1, 1], cells: [n, n]}}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    density: 200
    translate: [0, 0.23, 0]
    energies:
      membrane: {young: 1.0e5}
      bending: {young: 1.0e5}
