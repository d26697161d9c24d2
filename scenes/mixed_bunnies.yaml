# Four soft bunnies and a stiff one drop into an open box. Units are metres, kilograms and seconds.
time: {dt: 0.01, frames: 200, integrator: implicit_euler} # as in YASPS's example; it damps the bunnies
camera: {position: [2.6, 2.6, 4.9], target: [0, 0.75, 0]}
gravity: [0, -9.8, 0]

parameters:
  softness: 2.0e4 # pascals; try --set parameters.softness=2e5

meshes:
  bunny: {file: ../assets/bunny.obj, scale: 0.06, center: true}

bodies:
  # A static body has no degrees of freedom, and may be any surface: these walls have no thickness.
  container:
    parameterization: static
    mesh:
      vertices: [[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1], [-1, 3, -1], [1, 3, -1], [1, 3, 1], [-1, 3, 1]]
      triangles: [[0, 2, 1], [0, 3, 2], [0, 1, 5], [0, 5, 4], [1, 2, 6], [1, 6, 5], [2, 3, 7], [2, 7, 6], [3, 0, 4], [3, 4, 7]]

  # An affine body has twelve, however fine its mesh is.
  stone:
    mesh: bunny
    parameterization: affine
    mass: 2
    translate: [-0.1, 1, -0.3]

  # A soft body has three at every vertex. Its closed surface is filled with tets for you.
  jelly:
    mesh: bunny
    parameterization: soft
    mass: 2
    instances:
      - {translate: [0.1, 1.5, 0.3]}
      - {translate: [-0.1, 2, -0.3]}
      - {translate: [0.1, 2.5, 0.3]}
      - {translate: [-0.1, 3, -0.3]}
    energies:
      stable_neo_hookean: {young: softness, poisson: 0.36}

contact:
  distance: 0.001 # the gap at which surfaces start to push
  friction: 0.3
  friction_iterations: 1
