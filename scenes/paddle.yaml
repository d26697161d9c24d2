# A kind of body of your own: a paddle with one degree of freedom swings down and bats a soft ball.
time: {dt: 0.005, frames: 200, integrator: bdf2}

define:
  parameterizations:
    hinge:
      dofs: {angle: 0}
      parameters: {pivot: [0, 0, 0], axis: [0, 0, 1]}
      position: pivot + rotation(axis, angle) * (X - pivot)
      self_contact: false

bodies:
  ground: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  paddle:
    mesh: {box: {size: [0.5, 0.04, 0.2]}}
    parameterization: {type: hinge, pivot: [0, 0.53, 0]}
    density: 3000
    translate: [-0.25, 0.53, 0]
  ball:
    mesh: {sphere: {radius: 0.08, subdivisions: 2}}
    parameterization: soft
    density: 300
    translate: [0.1, 0.082, 0]
    energies:
      stable_neo_hookean: {young: 5.0e4, poisson: 0.4}
