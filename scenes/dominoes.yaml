# Twenty dominoes. The first starts tilted, and friction lets each topple instead of slide.
time: {dt: 0.005, frames: 400}
contact: {distance: 0.0005, friction: 0.2, pairs: [{between: [first, table], friction: 0.7}, {between: [row, table], friction: 0.7}]}

meshes:
  domino: {box: {size: [0.02, 0.12, 0.06]}}

bodies:
  table: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}
  first:
    mesh: domino
    parameterization: affine
    rotate: {axis: [0, 0, 1], degrees: -15}
    translate: [-0.05, 0.0612, 0]
  row:
    mesh: domino
    parameterization: affine
    translate: [0, 0.0604, 0]
    instances: {grid: {count: [19, 1, 1], spacing: [0.07, 0, 0]}}
