# The desk arm falls from a pose with no motors but that of its fingers.
time: {frames: 30}
angles: radians
gravity: [0, 0, -9.81]
robots:
  arm:
    file: ../../assets/desk_arm.urdf
    pose: {pan: 0.3, shoulder: -1.0, elbow: 0.6, tilt: -0.5, roll: 0.7, grip: 0.02}
    motors:
      grip: {position: 0.02}
