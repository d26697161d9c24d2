# A soft, an affine and a rigid cube of 1 kg each are placed exactly on the floor and on each other, with no gap.
time: {frames: 50}
bodies:
  floor: {mesh: {plane: {}}, parameterization: static}
  soft:
    mesh: {box: {size: [0.1, 0.1, 0.1], cells: [3, 3, 3]}}
    parameterization: soft
    translate: [0, 0.05, 0]
    energies: {stable_neo_hookean: {young: 1.0e7}}
  affine: {mesh: {box: {size: [0.1, 0.1, 0.1]}}, parameterization: affine, translate: [0, 0.15, 0]}
  rigid: {mesh: {box: {size: [0.1, 0.1, 0.1]}}, parameterization: rigid, translate: [0, 0.25, 0]}
