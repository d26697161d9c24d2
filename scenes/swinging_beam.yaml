# A planar beam whose right end swings 120 degrees each way about its middle. Each frame is an equilibrium.
# After the elastostatics tutorial of SimKit.
dimension: 2
time: {dt: 1, frames: 48, integrator: static}
camera: {position: [0, 0, 5], target: [0, 0, 0]}
gravity: [0, 0]
contact: {enabled: false}
solver: {newton: {tolerance: 1.0e-6}}
parameters: {angle: 2 * pi / 3 * sin(2 * pi * (t - 1) / 47)}

bodies:
  beam:
    mesh: {grid: {size: [2, 0.4], cells: [15, 4]}}
    parameterization: soft
    energies:
      macklin_mueller: {mu: 1, lambda: 1, remap: false, projection: clamp}
    pins:
      left: {select: "X[0] < -0.99", stiffness: 1.0e5}
      right: {select: "X[0] > 0.99", stiffness: 1.0e5, motion: rotation(angle) * X}
