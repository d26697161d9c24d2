# Four soft cubes land in a stack. Their meshes grow with `size`: 24,000 tets in all for each unit of it.
time: {dt: 0.01, frames: 50, integrator: implicit_euler}
parameters: {size: 1, n: floor(10 * size^(1 / 3) + 0.5)}
contact: {distance: 0.01 / n, friction: 0.3, slip_velocity: 0.1, friction_iterations: 1}

bodies:
  floor: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  cube:
    mesh: {box: {size: [0.2, 0.2, 0.2], cells: [n, n, n]}}
    parameterization: soft
    instances:
      - {translate: [0, 0.13, 0]}
      - {translate: [0.01, 0.36, 0], rotate: {axis: [0, 1, 0], degrees: 17}}
      - {translate: [0, 0.59, 0.01], rotate: {axis: [0, 1, 0], degrees: 41}}
      - {translate: [-0.01, 0.82, 0], rotate: {axis: [0, 1, 0], degrees: 68}}
    energies:
      stable_neo_hookean: {young: 1.0e5, poisson: 0.4}
