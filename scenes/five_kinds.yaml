# Five parameterizations in one pile. Contact is written once, and serves every pair of them.
time: {dt: 0.01, frames: 150}

meshes:
  slab: {box: {size: [0.3, 0.1, 0.2], cells: [6, 2, 4]}}

bodies:
  ground: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  soft:
    mesh: slab
    parameterization: soft
    translate: [0, 0.06, 0]
    energies: &rubber
      stable_neo_hookean: {young: 1.0e5, poisson: 0.4}
      damping: {viscosity: 500}
  rigid:
    mesh: slab
    parameterization: rigid
    rotate: {axis: [0, 1, 0], degrees: 35}
    translate: [0.02, 0.2, 0]
  caged:
    mesh: slab
    parameterization: {type: cage, cells: 3}
    rotate: {axis: [0, 1, 0], degrees: 70}
    translate: [0, 0.35, 0.02]
    energies: *rubber
  affine:
    mesh: slab
    parameterization: affine
    rotate: {axis: [0, 1, 0], degrees: 105}
    translate: [-0.02, 0.5, 0]
  skinned:
    mesh: slab
    parameterization: {type: skinned, handles: [[-0.12, 0, 0], [0, 0, 0], [0.12, 0, 0]]}
    rotate: {axis: [0, 1, 0], degrees: 140}
    translate: [0, 0.65, -0.02]
    energies: *rubber
