# A square plate is simply supported along its edges, and sags a little under its own weight.
time: {integrator: static, frames: 1}
gravity: [0, -0.01, 0]
bodies:
  plate:
    mesh: {grid: {size: [1, 1], cells: [16, 16]}}
    parameterization: soft
    elements: triangles
    thickness: 0.01
    energies: {membrane: {young: 1.0e9}, bending: {young: 1.0e9}}
    pins:
      edges: {select: "abs(X[0]) > 0.499 or abs(X[2]) > 0.499"}
