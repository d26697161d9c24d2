# The same pull on three materials: the linear one swells as it turns, ARAP keeps the shape, and the neo-Hookean one
# keeps the area. After the elastostatics tutorial of SimKit.
dimension: 2
time: {dt: 1, frames: 1, integrator: static}
gravity: [0, 0]
contact: {enabled: false}
solver: {newton: {tolerance: 1.0e-6}, linear: {tolerance: 1.0e-10}}
output: {trace: true}

meshes:
  triangle: {vertices: [[-0.5, 0], [0.5, 0], [0, sqrt(3) / 2]], triangles: [[0, 1, 2]]}

bodies:
  linear: &pulled
    mesh: triangle
    parameterization: soft
    energies: {linear: {mu: 1, lambda: 1}}
    pins:
      anchor: {select: [0], stiffness: 1.0e5}
      handle: {select: [1], stiffness: 1.0e5, motion: "X + [1, 1.1]"}
  arap:
    <<: *pulled
    translate: [3, 0]
    energies: {arap: {mu: 1}}
  neo_hookean:
    <<: *pulled
    translate: [6, 0]
    energies: {macklin_mueller: {mu: 1, lambda: 1, remap: false, projection: clamp}}
