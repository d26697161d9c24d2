# Every elastic solid, from a state in which all singular values are equal.
time: {dt: 0.01, frames: 4}
contact: {enabled: false}
parameters: {stable: 1.0e4, macklin: 1.0e4, mooney: 1.0e4, small: 1.0e4, kirchhoff: 1.0e4, turned: 1.0e4, rigidly: 1.0e4, along: [1, 0.3, 0.2], viscosity: 50, squeeze: 300, shear: [0, 0, 200], rate: 3, push: 2}
bodies:
  bar:
    mesh: {box: {size: [0.2, 0.1, 0.1], cells: [2, 1, 1]}}
    parameterization: soft
    order: 1
    pins: {select: "X[0] < -0.099"}
    energies:
      stable_neo_hookean: {young: stable}
      macklin_mueller: {young: macklin}
      mooney_rivlin: {young: mooney}
      linear: {young: small}
      stvk: {young: kirchhoff}
      corotated: {young: turned}
      arap: {young: rigidly}
      fibre: {stiffness: 2.0e4, direction: along}
      damping: {viscosity: viscosity}
      pressure: {pressure: squeeze}
      traction: {stress: shear, select: "X[0] > 0.099"}
      drag: {rate: rate}
      force: {total: [push, 0, 0]}
fit:
  parameters: [stable, macklin, mooney, small, kirchhoff, turned, rigidly, along, viscosity, squeeze, shear, rate, push]
  loss: dot(bar.x[11], [1, 2, 3])
