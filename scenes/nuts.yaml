# Two thousand steel nuts and a soft bunny in a shaken box. This one is for a GPU; on a laptop try
# --set parameters.layers=1.
time: {dt: 0.01, frames: 150}
contact: {distance: 0.001, friction: 0.2, slip_velocity: 0.01}
solver: {newton: {tolerance: 0.03}}
parameters: {layers: 8, w: 0.45}

bodies:
  box:
    parameterization: static
    mesh:
      vertices: [[-w, 0, -w], [w, 0, -w], [w, 0, w], [-w, 0, w], [-w, 1, -w], [w, 1, -w], [w, 1, w], [-w, 1, w]]
      triangles: [[0, 2, 1], [0, 3, 2], [0, 1, 5], [0, 5, 4], [1, 2, 6], [1, 6, 5], [2, 3, 7], [2, 7, 6], [3, 0, 4], [3, 4, 7]]
    motion: X + [0.03 * sin(4 * pi * t), 0, 0]
  nut:
    mesh: {file: ../assets/nut.obj, scale: 0.04}
    parameterization: affine
    density: 7800
    rotate: {axis: [1, 0.3, 0.6], degrees: 40}
    translate: [-0.375, 0.03, -0.375]
    instances: {grid: {count: [16, layers, 16], spacing: [0.05, 0.045, 0.05]}}
  bunny:
    mesh: {file: ../assets/bunny.obj, scale: 0.035, center: true}
    parameterization: soft
    density: 500
    translate: [0, 0.22 + 0.045 * layers, 0]
    energies:
      stable_neo_hookean: {young: 1.0e5, poisson: 0.4}
