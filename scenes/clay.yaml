# A press squeezes a block of clay to about half its height, and sinks a bar into it. The clay keeps the shape.
time: {integrator: static, dt: 0.02, frames: 50}
contact: {friction: 0.3}
camera: {position: [0.09, 0.06, 0.24], target: [0, 0.03, 0]}
parameters:
  cells: 8
  press: {times: [0, 0.8, 1], values: [0, 0.038, 0]}
view: {field: plastic_strain}
bodies:
  ground: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  clay:
    mesh: {box: {size: [0.08, 0.06, 0.08], cells: [cells, 3 * cells / 4, cells]}}
    parameterization: soft
    density: 1800
    translate: [0, 0.0302, 0]
    energies:
      plastic: {young: 2.0e6, poisson: 0.4, yield_stress: 2.0e4, hardening: 2.0e4}
  plate:
    mesh: {box: {size: [0.16, 0.01, 0.16]}}
    parameterization: static
    translate: [0, 0.078, 0]
    motion: X - [0, press, 0]
  bar:
    mesh: {cylinder: {radius: 0.006, length: 0.16, segments: 16}}
    parameterization: static
    rotate: {axis: [1, 0, 0], degrees: 90}
    translate: [0, 0.0669, 0]
    motion: X - [0, press, 0]
