# Two fingers of gel, held by their backs, close by `squeeze` and rise.
# Each world has a block of its own weight between them.
# examples/python/train_gripper.py trains a network to set `squeeze`.
time: {dt: 0.02, frames: 20, integrator: implicit_euler}
worlds: 4
contact: {friction: 0.8}
parameters:
  load: 0.03 + 0.02 * world # kg
  squeeze: 0 # m
  lift: 0.1 * max(t - 0.06, 0)
meshes:
  finger: {box: {size: [0.016, 0.03, 0.024], cells: [2, 2, 2]}}
bodies:
  table: {mesh: {plane: {}}, parameterization: static}
  block: {mesh: {box: {size: [0.04, 0.04, 0.04]}}, parameterization: rigid, mass: load, translate: [0, 0.0201, 0]}
  left:
    mesh: finger
    parameterization: soft
    order: 1
    translate: [-0.0283, 0.021, 0]
    energies: {stable_neo_hookean: {young: 3.0e4, poisson: 0.3}}
    pins: {hand: {select: "X[0] < -0.036", motion: "X + [squeeze, lift, 0]"}}
  right:
    mesh: finger
    parameterization: soft
    order: 1
    translate: [0.0283, 0.021, 0]
    energies: {stable_neo_hookean: {young: 3.0e4, poisson: 0.3}}
    pins: {hand: {select: "X[0] > 0.036", motion: "X + [-squeeze, lift, 0]"}}
