# A free box spins nearly about its middle axis, which is unstable, and so keeps flipping over.
time: {frames: 300}
gravity: [0, 0, 0]
bodies:
  box: {mesh: {box: {size: [0.05, 0.15, 0.25]}}, parameterization: rigid, angular_velocity: [20, 720, 20]}
