# A rope lies over half of a fixed drum. One end carries 10 N, and the other is hauled down until the rope slips.
time: {integrator: static, dt: 1, frames: 6}
gravity: [0, 0, 0]
contact: {friction: 0.3}
bodies:
  drum:
    mesh: {cylinder: {radius: 0.05, length: 0.1, segments: 128}}
    parameterization: static
    rotate: {axis: [1, 0, 0], degrees: 90}
  rope:
    mesh: {file: meshes/bight.obj}
    parameterization: soft
    elements: edges
    thickness: 0.002
    energies:
      stretch: {young: 1.0e9}
      rod_bending: {young: 1.0e6, straight: true}
      force: {select: [0], total: [0, -10, 0]}
    pins:
      hand: {select: [60], motion: "X - [0, 0.002 * t, 0]"}
