# Two pads close on a soft ball until each presses with the target force, and lift it by friction. The controller is
# the `update` below; examples/python/grasp.py has the same one in Python.
time: {dt: 0.01, frames: 100}
camera: {position: [0.22, 0.24, 0.5], target: [0, 0.08, 0]}
contact:
  materials: {rubber: {friction: 1.0}}

parameters:
  target_force: 4 # N; the ball weighs 1.8
  gain: 0.0001 # metres in a step, for each newton that is missing
  lift: 0.08 * clamp((t - 0.4) / 0.5, 0, 1)
state:
  squeeze: 0 # how far each pad has moved in
update:
  squeeze: squeeze + gain * (target_force - (right.contact_force[0] - left.contact_force[0]) / 2)

meshes:
  pad: {box: {size: [0.02, 0.08, 0.1]}}

bodies:
  table: {mesh: {plane: {}}, parameterization: static}
  ball:
    mesh: {sphere: {radius: 0.05, subdivisions: 1}}
    parameterization: soft
    material: rubber
    density: 400
    translate: [0, 0.0502, 0]
    energies:
      stable_neo_hookean: {young: 1.0e5, poisson: 0.4}
      damping: {viscosity: 200}
  left:
    mesh: pad
    parameterization: static
    material: rubber
    translate: [-0.062, 0.05, 0]
    motion: X + [squeeze, lift, 0]
  right:
    mesh: pad
    parameterization: static
    material: rubber
    translate: [0.062, 0.05, 0]
    motion: X + [-squeeze, lift, 0]
