# Peirce's test of a fabric's stiffness. A strip slides off a platform, under a ruler whose weight keeps it flat, until the
# line from the platform's edge to its tip slopes by 41.5 degrees. Only contact holds it up.
time: {integrator: static, dt: 1, frames: 7}
contact: {friction: 0}
parameters: {bending_length: 0.03, depth: 0.0003}
bodies:
  platform: {mesh: {box: {size: [0.1, 0.01, 0.04]}}, parameterization: static, translate: [-0.05, -0.00525, 0]}
  ruler: {mesh: {box: {size: [0.11, 0.01, 0.04]}}, parameterization: rigid, mass: 0.05, translate: [-0.045, 0.00525, 0]}
  strip:
    mesh: {grid: {size: [0.08, 0.01], cells: [128, 2]}}
    parameterization: soft
    elements: triangles
    thickness: depth
    density: 500
    translate: [0.01, 0, 0]
    energies:
      membrane: {young: 1.0e7, poisson: 0}
      bending: {young: 12 * 500 * 9.81 * bending_length^3 / depth^2, poisson: 0}
    pins:
      pusher: {select: "X[0] < -0.0299", axes: [0, 2], motion: "X + [0.002 * t, 0, 0]"}
joints:
  guide: {type: slider, between: ruler, axis: [0, 1, 0]}
