# A controller squeezes a soft cube to a force and lifts it, in two worlds with their own softness.
time: {dt: 0.01, frames: 8, substeps: 2}
worlds: 2
contact:
  materials: {rubber: {friction: grip}}
  pairs: [{between: [cube, table], friction: floor}]
parameters: {softness: 3.0e4 * (1 + 0.2 * world), gain: 2.0e-4, target: 8, speed: 0.1, grip: 0.9, floor: 0.3, first: 0.001}
state: {squeeze: first}
update:
  squeeze: squeeze + gain * (target - (right.contact_force[0] - left.contact_force[0]) / 2)
meshes:
  pad: {box: {size: [0.02, 0.033, 0.08]}}
bodies:
  table: {mesh: {plane: {}}, parameterization: static}
  cube:
    mesh: {box: {size: [0.05, 0.05, 0.05], cells: [2, 2, 2]}}
    parameterization: soft
    material: rubber
    translate: [0.0003, 0.0253, 0.002]
    rotate: {axis: [0, 1, 0], degrees: 2}
    energies: {neo_hookean: {young: softness}, damping: {viscosity: 50}}
  left: {mesh: pad, parameterization: static, material: rubber, translate: [-0.038, 0.026, 0], motion: "X + [squeeze, speed * t, 0]"}
  right: {mesh: pad, parameterization: static, material: rubber, translate: [0.038, 0.026, 0], motion: "X + [-squeeze, speed * t, 0]"}
fit:
  parameters: [softness, gain, target, speed, grip, floor, first]
  loss: cube.center_of_mass[1] + 1.0e-3 * right.contact_force[1]
  final_loss: squeeze + cube.x[26][1] - cube.x[20][1]
