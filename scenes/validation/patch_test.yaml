# A block on three rollers is pulled evenly. Any mesh must give the same strain in every element.
time: {integrator: static, frames: 1}
gravity: [0, 0, 0]
bodies:
  block:
    mesh: {box: {size: [2, 1, 1], cells: [3, 4, 2]}}
    parameterization: soft
    energies:
      linear: {young: 1.0e8, poisson: 0.25}
      traction: {select: "X[0] > 0.999", stress: [1.0e5, 0, 0]}
    pins:
      x: {select: "X[0] < -0.999", axes: [0]}
      y: {select: "X[1] < -0.499", axes: [1]}
      z: {select: "X[2] < -0.499", axes: [2]}
