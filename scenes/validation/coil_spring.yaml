# A steel spring of 8 coils, 20 mm across and of 1 mm wire, is pulled by 4 mm. Nearly all of its give is twist.
time: {integrator: static, frames: 1}
gravity: [0, 0, 0]
bodies:
  spring:
    mesh: {file: meshes/helix.obj}
    parameterization: soft
    elements: edges
    thickness: 0.001
    energies: {stretch: {young: 2.0e11}, rod_bending: {young: 2.0e11, poisson: 0.3}}
    pins:
      top: {select: [0, 1]}
      end: {select: [256, 257], motion: "X - [0, 0.4 * t, 0]"}
