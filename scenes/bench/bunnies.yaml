# Nearly incompressible bunnies fall on each other, in pairs. There are about four for each unit of `size`.
time: {dt: 0.01, frames: 50, integrator: implicit_euler}
parameters: {size: 1, rows: floor(sqrt(size) + 1), columns: "max(1, floor(2 * size / rows + 0.5))"}
contact: {distance: 0.001, friction: 0.3, slip_velocity: 0.01, friction_iterations: 1}
solver: {newton: {tolerance: 0.03}}

bodies:
  floor: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  bunny:
    mesh: {file: ../../assets/bunny.obj, scale: 0.03, center: true}
    parameterization: soft
    translate: [0, 0.18, 0]
    instances: {grid: {count: [columns, 2, rows], spacing: [0.45, 0.32, 0.4]}}
    energies:
      stable_neo_hookean: {young: 3.0e5, poisson: 0.48}
