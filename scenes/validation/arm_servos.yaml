# The desk arm's servos are sent to a far pose, and are caught on their way. At first they are at the file's limits
# of torque.
time: {frames: 12}
angles: radians
gravity: [0, 0, -9.81]
robots:
  arm:
    file: ../../assets/desk_arm.urdf
    pose: {pan: 0, shoulder: -0.6, elbow: 0.5, tilt: 0, roll: 0, grip: 0.02}
    motors:
      pan: {position: 1.2, stiffness: 40, damping: 3}
      shoulder: {position: -1.4, stiffness: 60, damping: 5}
      elbow: {position: 1.5, stiffness: 30, damping: 2}
      tilt: {position: 0.9, stiffness: 5, damping: 0.3}
      roll: {position: -1, stiffness: 0.5, damping: 0.02}
      grip: {position: 0.02}
