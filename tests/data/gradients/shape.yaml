# A sheet sags. Its rest shape has a row for each vertex, and its density one for each triangle.
time: {frames: 3}
contact: {enabled: false}
parameters: {shift: "zeros(49, 3)", densities: "zeros(72, 1) + 900"}
bodies:
  sheet:
    mesh: {grid: {size: [0.2, 0.2], cells: [6, 6]}}
    parameterization: soft
    elements: triangles
    thickness: 0.002
    density: densities
    displace: shift
    energies: {membrane: {young: 1.0e5}}
    pins: {select: "abs(X[0]) > 0.099"}
fit:
  parameters: [shift, densities]
  loss: dot(sheet.center_of_mass + sheet.x[17], [1, 2, 3])
