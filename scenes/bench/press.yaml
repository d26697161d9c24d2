# A lid presses soft bunnies into the bottom of a box, until they nearly fill it. They start three deep, and there are
# about 27 for each unit of `size`.
time: {dt: 0.01, frames: 100, integrator: implicit_euler}
gravity: [0, -9.8, 0]
parameters:
  size: 1
  rows: max(1, floor(3 * sqrt(size) + 0.5))
  columns: max(1, floor(9 * size / rows + 0.5))
  wide: 0.105 * (columns - 1) # how far out the outermost bunnies stand
  deep: 0.085 * (rows - 1)
contact: {distance: 0.001, friction: 0.1, slip_velocity: 0.01, friction_iterations: 1}
solver: {newton: {tolerance: 0.02}, linear: {tolerance: 0.01}}

bodies:
  floor: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  west: {mesh: {plane: {point: [-wide - 0.12, 0, 0], normal: [1, 0, 0]}}, parameterization: static}
  east: {mesh: {plane: {point: [wide + 0.12, 0, 0], normal: [-1, 0, 0]}}, parameterization: static}
  north: {mesh: {plane: {point: [0, 0, -deep - 0.1], normal: [0, 0, 1]}}, parameterization: static}
  south: {mesh: {plane: {point: [0, 0, deep + 0.1], normal: [0, 0, -1]}}, parameterization: static}
  lid:
    mesh: {plane: {point: [0, 0.66, 0], normal: [0, -1, 0]}}
    parameterization: static
    motion: X - [0, 0.52 * min(t / 0.8, 1), 0]
  bunny:
    mesh: {file: ../../assets/bunny.obj, scale: 0.02, center: true}
    parameterization: soft
    translate: [-wide, 0.11, -deep]
    instances: {grid: {count: [columns, 3, rows], spacing: [0.21, 0.21, 0.17]}}
    energies:
      stable_neo_hookean: {young: 1.0e5, poisson: 0.4}
