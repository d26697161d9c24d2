# A block of jelly lands on a table and slides to a stop. `--fit` recovers its Young's modulus and its friction from
# the path of one corner. slide.csv was recorded from this scene with 3.0e4 Pa and 0.4, and rounded to a micrometre.
time: {dt: 0.01, frames: 30}
parameters:
  young: 1.0e5
  friction: 0.15
  path: {file: slide.csv}
contact: {friction: friction}
bodies:
  table: {mesh: {plane: {}}, parameterization: static}
  jelly:
    mesh: {box: {size: [0.12, 0.08, 0.08], cells: [3, 2, 2]}}
    parameterization: soft
    translate: [0, 0.045, 0]
    velocity: [1, 0, 0]
    energies: {stable_neo_hookean: {young: young}, damping: {viscosity: 30}}
fit:
  parameters:
    young: {min: 1.0e3, max: 1.0e7}
    friction: {min: 0.01, max: 2}
  loss: squared_norm(jelly.x[35] - path)
