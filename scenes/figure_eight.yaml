# One triangle, held by one corner, while a handle takes another around a figure of eight. Each frame is an equilibrium.
# After the elastostatics tutorial of SimKit.
dimension: 2
time: {dt: 1, frames: 48, integrator: static}
camera: {position: [0, 0.2, 4], target: [0, 0.2, 0]}
gravity: [0, 0]
contact: {enabled: false}
solver: {newton: {tolerance: 1.0e-6}}
parameters: {s: 2 * pi * (t - 1) / 47}

bodies:
  triangle:
    mesh: {vertices: [[-0.5, 0], [0.5, 0], [0, sqrt(3) / 2]], triangles: [[0, 1, 2]]}
    parameterization: soft
    energies:
      macklin_mueller: {mu: 1, lambda: 1, remap: false, projection: clamp}
    pins:
      anchor: {select: [0], stiffness: 1.0e5}
      handle: {select: [1], stiffness: 1.0e5, motion: "X + [0.45 * sin(s), 0.6 * sin(2 * s)]"}
