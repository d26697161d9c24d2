# A ball is to bounce once on the table and land in a cup. `--fit` finds the throw. The loss aims the ball at a point
# above the cup, since a contact that does not happen has no gradient.
time: {dt: 0.01, frames: 80}
parameters:
  throw: [0.3, -1, 0.2]
  above: [0.56, 0.18, 0]
  arrival: 0.6 # s
contact:
  materials: {hard: {friction: 0.05, restitution: 0.8}}
  pairs: [{between: [ball, cup], restitution: 0}]
bodies:
  table: {mesh: {plane: {}}, parameterization: static, material: hard}
  cup:
    mesh: {box: {size: [0.004, 0.1, 0.124]}}
    parameterization: static
    instances:
      - {translate: [0.54, 0.051, 0]}
      - {translate: [0.66, 0.051, 0]}
      - {translate: [0.6, 0.051, 0.06], rotate: {axis: [0, 1, 0], degrees: 90}}
      - {translate: [0.6, 0.051, -0.06], rotate: {axis: [0, 1, 0], degrees: 90}}
  ball:
    mesh: {sphere: {radius: 0.02}}
    parameterization: rigid
    material: hard
    translate: [0, 0.4, 0]
    rotate: {axis: [1, 0, 1], degrees: 5}
    velocity: throw
fit:
  parameters:
    throw: {min: -4, max: 4}
  loss: select(abs(t - arrival) < 0.005, squared_norm(ball.center_of_mass - above), 0)
