# A band of cloth is wrung through three turns, and touches itself all along.
time: {dt: 0.01, frames: 300}
parameters: {cells: 20}
contact: {distance: 0.001, friction: 0.1}
bodies:
  band:
    mesh: {grid: {size: [0.9, 0.3], cells: [3 * cells, cells]}}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    density: 200
    energies:
      baraff_witkin: {young: 1.0e5}
      bending: {young: 1.0e5}
    pins:
      ends:
        select: abs(X[0]) > 0.449
        motion: rotation([1, 0, 0], sign(X[0]) * pi * t) * X - [0.03 * t * sign(X[0]), 0, 0]
