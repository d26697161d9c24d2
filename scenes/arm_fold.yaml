# An arm presses its fingertips on a cloth, pinches it, and folds it over. Its joints follow the fingertips' path as
# in arm_pick.yaml.
time: {frames: 320}
angles: radians
gravity: [0, 0, -9.81]
camera: {position: [0.45, -0.95, 0.5], target: [0.18, 0, 0.16]}
contact:
  materials: {rubber: {friction: 4.0}}

parameters:
  reach: {times: [1.0, 1.3, 1.7, 2.1, 2.4], values: [0.385, 0.375, 0.33, 0.27, 0.245]}
  height:
    times: [0, 0.4, 1.0, 1.3, 1.7, 2.1, 2.4, 2.7, 3.1]
    values: [0.04, 0.0005, 0.0005, 0.045, 0.075, 0.05, 0.02, 0.02, 0.1]
  opening: {times: [0.5, 0.9, 2.4, 2.6], values: [0.015, -0.002, -0.002, 0.02]}
  bend: 2 * acos(norm([reach, height]) / 0.5)
  lift: -atan2(height, reach) - bend / 2

robots:
  arm:
    file: ../assets/desk_arm.urdf
    material: {left_finger: rubber, right_finger: rubber}
    pose: {shoulder: -0.789, elbow: 1.371, tilt: 0.989, roll: pi / 2, grip: 0.015}
    motors:
      pan: {position: 0, stiffness: 400, damping: 15}
      shoulder: {position: lift, stiffness: 1500, damping: 40}
      elbow: {position: bend, stiffness: 1000, damping: 25}
      tilt: {position: pi / 2 - lift - bend, stiffness: 100, damping: 2}
      roll: {position: pi / 2, stiffness: 20, damping: 0.5}
      grip: {position: opening, stiffness: 2000, damping: 40, max_force: 10}

bodies:
  table: {mesh: {plane: {normal: [0, 0, 1]}}, parameterization: static}
  cloth:
    mesh: {grid: {size: [0.2, 0.12], cells: [25, 15]}}
    parameterization: soft
    elements: triangles
    thickness: 0.0005
    density: 400
    rotate: {axis: [1, 0, 0], degrees: 90}
    translate: [0.315, 0, 0.0005]
    energies:
      membrane: {young: 2.0e5}
      bending: {young: 2.0e5}
