# A rigid ball with a restitution of 0.7 is dropped from 0.4 m.
time: {frames: 60}
contact: {restitution: 0.7, friction: 0}
bodies:
  floor: {mesh: {plane: {}}, parameterization: static}
  ball: {mesh: {sphere: {radius: 0.04, subdivisions: 4}}, parameterization: rigid, translate: [0, 0.44, 0]}
