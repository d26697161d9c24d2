# Tilted affine cubes tumble into a heap, five deep. There are about 200 for each unit of `size`.
time: {dt: 0.01, frames: 50, integrator: implicit_euler}
parameters: {size: 1, rows: floor(sqrt(40 * size) + 0.5), columns: floor(40 * size / rows + 0.5)}
contact: {distance: 0.002, friction: 0.3, slip_velocity: 0.01, friction_iterations: 1}
solver: {newton: {tolerance: 0.03}}

bodies:
  floor: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  cube:
    mesh: {box: {size: [0.1, 0.1, 0.1]}}
    parameterization: affine
    rotate: {axis: [1, 0.3, 0.6], degrees: 25}
    translate: [0, 0.11, 0]
    instances: {grid: {count: [columns, 5, rows], spacing: [0.15, 0.16, 0.15]}}
