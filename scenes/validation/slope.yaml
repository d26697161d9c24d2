# Two blocks lie on a slope of 25 degrees for two seconds. Friction holds one of them, and lets the other slide.
time: {frames: 200}
gravity: [9.81 * sin(25 * pi / 180), -9.81 * cos(25 * pi / 180), 0]
contact:
  pairs:
    - {between: [slope, rough], friction: 0.48}
    - {between: [slope, smooth], friction: 0.4}
bodies:
  slope: {mesh: {plane: {}}, parameterization: static}
  rough: {mesh: {box: {size: [0.2, 0.04, 0.2]}}, parameterization: rigid, translate: [0, 0.0202, 0]}
  smooth: {mesh: {box: {size: [0.2, 0.04, 0.2]}}, parameterization: rigid, translate: [0, 0.0202, 1]}
