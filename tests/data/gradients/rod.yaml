# A curved rod is twisted at one end.
time: {dt: 0.01, frames: 5}
contact: {enabled: false}
parameters: {young: 1.0e7, poisson: 0.3, thick: 0.01, wind: 400, curl: 0.8}
bodies:
  rod:
    mesh: {line: {length: 0.3, cells: 6}}
    parameterization: soft
    elements: edges
    thickness: thick
    displace: [0, 0, "curl * X[0]^2"]
    pins: {select: "X[0] < -0.09", twist: wind * t}
    energies:
      stretch: {young: young}
      rod_bending: {young: young, poisson: poisson}
fit:
  parameters: [young, poisson, thick, wind, curl]
  loss: dot(rod.x[6], [1, 2, 3])
