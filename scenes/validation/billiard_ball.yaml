# A ball is struck through its centre. It skids until friction has set it rolling.
time: {frames: 50}
contact: {friction: 0.3}
bodies:
  table: {mesh: {plane: {}}, parameterization: static}
  ball: {mesh: {sphere: {radius: 0.03, subdivisions: 4}}, parameterization: rigid, translate: [0, 0.03008, 0], velocity: [2, 0, 0]}
