# A detailed surface rides in a coarse lattice, which carries the elasticity: some hundreds of DOFs, not
# thousands. Contact still sees every triangle of the bunny.
time: {dt: 0.01, frames: 120}
bodies:
  ground: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  bunny:
    mesh: {file: ../assets/bunny.obj, scale: 0.04, center: true}
    parameterization: {type: cage, cells: 5}
    density: 300
    rotate: {axis: [0, 0, 1], degrees: 20}
    translate: [0, 0.4, 0]
    energies:
      stable_neo_hookean: {young: 1.0e4, poisson: 0.4}
      damping: {viscosity: 100}
