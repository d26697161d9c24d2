# A tonne at 1 cm/s meets fifty tonnes at rest. With no restitution they go on together. Each step's motion is tiny
# beside their size, so a solver that stops early loses the momentum.
time: {frames: 60}
gravity: [0, 0, 0]
bodies:
  light: {mesh: {box: {size: [1, 1, 1]}}, parameterization: rigid, velocity: [0.01, 0, 0]}
  heavy: {mesh: {box: {size: [1, 1, 1]}}, parameterization: rigid, mass: 50000, translate: [1.002, 0, 0]}
