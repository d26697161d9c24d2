# A material of your own. Two soft beams are clamped at one end; fibres along the second hold it up.
time: {dt: 0.02, frames: 100}

define:
  energies:
    fibre:
      over: tets
      parameters: {stiffness: 1.0e4, direction: [1, 0, 0]}
      let: {stretch: norm(F * direction)}
      energy: volume * stiffness / 2 * (stretch - 1)^2

meshes:
  beam: {box: {size: [0.4, 0.08, 0.08], cells: [15, 3, 3]}}

bodies:
  plain: &beam
    mesh: beam
    parameterization: soft
    pins: {wall: {select: "X[0] < -0.199"}}
    energies:
      stable_neo_hookean: {young: 2.0e5, poisson: 0.4}
      drag: {rate: 6}
  reinforced:
    <<: *beam
    translate: [0, 0, 0.2]
    energies:
      stable_neo_hookean: {young: 2.0e5, poisson: 0.4}
      drag: {rate: 6}
      fibre: {stiffness: 5.0e6}
