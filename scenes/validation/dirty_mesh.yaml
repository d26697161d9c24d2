# The file has two cubes of 0.1 m that share an eighth of their volume. One of them lacks a triangle, and the other
# has one inside out.
time: {frames: 1}
bodies:
  solid: {mesh: {file: meshes/dirty_cubes.obj}, parameterization: rigid}
