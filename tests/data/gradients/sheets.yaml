# Every energy of sheets, with rollers and a pin of springs.
time: {dt: 0.01, frames: 5}
contact: {enabled: false}
parameters: {skin: 1.0e5, warp: 2.0e5, fold: 1.0e6, hinge: 1.0e6, limit: 1.002, breeze: [0, 2, 1], inflate: 5, thick: 0.002, crease: 2.0e3, tear: 300, hold: 50, slide: 0.05}
bodies:
  sheet:
    mesh: {grid: {size: [0.2, 0.2], cells: [3, 3]}}
    parameterization: soft
    elements: triangles
    thickness: thick
    displace: [0, "0.5 * X[0]^2 + 0.2 * X[0] * X[2]", 0]
    pins:
      edge: {select: "X[0] < -0.099"}
      roller: {select: "X[0] > 0.099 and X[2] > 0.099", axes: [0], motion: "X + [slide * t, 0, 0]"}
      spring: {select: "X[0] > 0.099 and X[2] < -0.099", stiffness: hold}
    energies:
      membrane: {young: skin}
      baraff_witkin: {young: 1.0e5, warp: warp}
      bending: {young: fold}
      hinge_bending: {young: hinge}
      strain_limit: {limit: limit + 0.02, onset: limit, stiffness: 1.0e4}
      wind: {velocity: breeze}
      inflation: {pressure: inflate}
      plastic_bending: {young: 1.0e7, yield_stress: crease, hardening: 1.0e5}
      plastic_membrane: {young: 1.0e5, yield_stress: tear, hardening: 1.0e4}
fit:
  parameters: [skin, warp, fold, hinge, limit, breeze, inflate, thick, crease, tear, hold, slide]
  loss: dot(sheet.x[7], [1, 2, 3]) + sheet.center_of_mass[1]
