# A robot's servos follow a table, and one is at its limit of torque.
time: {frames: 5}
angles: radians
gravity: [0, 0, -9.81]
contact: {enabled: false}
parameters: {start: -0.6, gain: 30, pan: {times: [0, 0.02, 0.05], values: [0, 0.02, 0.03]}}
robots:
  arm:
    file: ../../../assets/desk_arm.urdf
    pose: {shoulder: start, elbow: 0.5, grip: 0.02}
    motors:
      pan: {position: pan, stiffness: 40, damping: 3}
      shoulder: {position: -1.4, stiffness: 60, damping: 5}
      elbow: {position: 0.55, stiffness: gain, damping: 2}
fit:
  parameters: [start, gain, pan]
  loss: arm.pan.coordinate + arm.elbow.coordinate + 0.1 * arm.tilt.velocity
