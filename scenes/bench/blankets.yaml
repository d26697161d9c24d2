# Two cloths of 101 x 101 vertices, at a `size` of 1, fall on a soft bunny 0.6 m tall.
time: {dt: 0.01, frames: 100, integrator: implicit_euler}
parameters: {size: 1, n: floor(100 * sqrt(size) + 0.5)}
contact: {distance: 0.001, friction: 0.3, slip_velocity: 0.01, friction_iterations: 1}
meshes:
  bunny: {file: ../../assets/bunny.obj, scale: 0.0635, center: true}

bodies:
  floor: {mesh: {plane: {point: [0, -0.311, 0]}}, parameterization: static}
  bunny:
    mesh: bunny
    parameterization: soft
    energies:
      stable_neo_hookean: {young: 1.0e6, poisson: 0.4}
  cloth:
    mesh: {grid: {size: [1.2, 1.2], cells: [n, n]}}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    density: 200
    instances:
      - {translate: [0, 0.34, 0]}
      - {translate: [0, 0.38, 0], rotate: {axis: [0, 1, 0], degrees: 30}}
    energies:
      membrane: {young: 1.0e5}
      bending: {young: 1.0e5}
