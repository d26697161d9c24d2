# Soft discs, affine blocks and rigid bars drop into a bowl, in the plane.
dimension: 2
time: {dt: 0.01, frames: 250}
contact: {friction: 0.2}

bodies:
  bowl:
    mesh: {line: {length: pi, cells: 32}}
    parameterization: static
    motion: 0.6 * [sin(X[0]), 1 - cos(X[0])]
  disc:
    mesh: {sphere: {radius: 0.08}}
    parameterization: soft
    translate: [-0.3, 0.45]
    instances: {grid: {count: [4, 2], spacing: [0.19, 0.42]}}
    energies:
      stable_neo_hookean: {young: 5.0e4, poisson: 0.4}
      damping: {viscosity: 20}
  block:
    mesh: {box: {size: [0.11, 0.11]}}
    parameterization: affine
    rotate: {degrees: 25}
    translate: [-0.33, 0.66]
    instances: {grid: {count: [4, 2], spacing: [0.21, 0.42]}}
  bar:
    mesh: {box: {size: [0.3, 0.04]}}
    parameterization: rigid
    translate: [-0.2, 1.3]
    angular_velocity: 60
    instances: {grid: {count: [2, 1], spacing: [0.4, 0]}}
