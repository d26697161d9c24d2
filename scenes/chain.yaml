# A chain swings from its first link. Only contact holds it together.
time: {dt: 0.01, frames: 200}
camera: {position: [0.4, -0.1, 2.1], target: [0, -0.36, 0]}
contact: {distance: 0.001, friction: 0.1}
parameters: {pitch: 0.062}

meshes:
  link: {file: ../assets/link.obj, scale: 0.1}

bodies:
  anchor: {mesh: link, parameterization: static}
  upright:
    mesh: link
    parameterization: affine
    density: 7800
    rotate: {axis: [1, 0, 0], degrees: 90}
    translate: [pitch, 0, 0]
    instances: {grid: {count: [6, 1, 1], spacing: [2 * pitch, 0, 0]}}
  flat:
    mesh: link
    parameterization: affine
    density: 7800
    translate: [2 * pitch, 0, 0]
    instances: {grid: {count: [6, 1, 1], spacing: [2 * pitch, 0, 0]}}
