# The roof of Scordelis and Lo: 80 degrees of a cylinder, of radius 25 and length 50, whose curved ends rest on
# diaphragms. The published sag is that of linear theory under a weight of 90 for each unit of area, so this roof
# carries a hundredth of that.
time: {integrator: static, frames: 1}
gravity: [0, -0.01, 0]
bodies:
  roof:
    mesh: {file: meshes/roof.obj, scale: 1}
    parameterization: soft
    elements: triangles
    thickness: 0.25
    density: 360
    energies:
      membrane: &concrete {young: 4.32e8, poisson: 0}
      bending: *concrete
    pins:
      diaphragms: {select: "abs(X[2]) > 24.99", axes: [0, 1]}
      crown: {select: "abs(X[0]) + abs(X[2]) < 0.01", axes: [2]}
