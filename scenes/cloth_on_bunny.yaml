# Three layers of cloth settle on a soft bunny.
time: {dt: 0.01, frames: 100}
parameters: {cells: 40}
contact: {distance: 0.001, friction: 0.4, slip_velocity: 0.01}
bodies:
  ground: {mesh: {plane: {}}, parameterization: static}
  bunny:
    mesh: {file: ../assets/bunny.obj, scale: 0.03}
    parameterization: soft
    translate: [0, 0.002, 0]
    energies:
      stable_neo_hookean: {young: 3.0e5, poisson: 0.4}
  cloth:
    mesh: {grid: {size: [0.6, 0.6], cells: [cells, cells]}}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    density: 200
    instances:
      - {translate: [0, 0.31, 0]}
      - {translate: [0, 0.33, 0], scale: 0.85, rotate: {axis: [0, 1, 0], degrees: 30}}
      - {translate: [0, 0.35, 0], scale: 0.7, rotate: {axis: [0, 1, 0], degrees: 60}}
    energies:
      baraff_witkin: {young: 1.0e5}
      bending: {young: 1.0e5}
      wind: {}
