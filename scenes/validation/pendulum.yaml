# A bar that hangs from one end is let go from the level. It is affine, so only its stiffness keeps it rigid.
time: {frames: 300}
bodies:
  bar: {mesh: {box: {size: [0.4, 0.02, 0.02]}}, parameterization: affine, translate: [0.2, 0, 0]}
joints:
  pivot: {type: hinge, between: bar, point: [0, 0, 0], axis: [0, 0, 1]}
