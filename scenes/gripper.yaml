# Two scripted pads close on a soft ball and lift it by friction. stats.jsonl reports the force from each.
time: {dt: 0.01, frames: 120}
camera: {position: [0.35, 0.35, 0.65], target: [0, 0.12, 0]}
contact:
  materials: {rubber: {friction: 1.0}}
  report: pairs

meshes:
  pad: {box: {size: [0.02, 0.08, 0.1]}}

bodies:
  table: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  ball:
    mesh: {sphere: {radius: 0.05, subdivisions: 2}}
    parameterization: soft
    material: rubber
    translate: [0, 0.051, 0]
    energies:
      stable_neo_hookean: {young: 1.0e5, poisson: 0.4}
      damping: {viscosity: 200}
  left:
    mesh: pad
    parameterization: static
    material: rubber
    translate: [-0.07, 0.05, 0]
    motion: # keyframes are moves from where the body was placed
      keyframes: [{t: 0}, {t: 0.3, translate: [0.02, 0, 0]}, {t: 1, translate: [0.02, 0.15, 0]}]
  right:
    mesh: pad
    parameterization: static
    material: rubber
    translate: [0.07, 0.05, 0]
    motion: X + [-0.02 * min(t / 0.3, 1), 0.15 * clamp((t - 0.3) / 0.7, 0, 1), 0] # the mirror image, as a formula
