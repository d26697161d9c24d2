# An arm picks up a soft block, swings it round and sets it down. Tables give the path of its fingertips, and the
# formulas below turn that into the angles of its joints.
time: {frames: 300}
angles: radians
gravity: [0, 0, -9.81]
camera: {position: [0.85, -0.75, 0.5], target: [0.15, 0.05, 0.2]}
contact:
  materials: {rubber: {friction: 1.0}}

parameters:
  reach: 0.3 # m from the base
  height: {times: [0, 0.5, 0.9, 1.4, 2.0, 2.4, 2.7, 3.0], values: [0.1, 0.012, 0.012, 0.14, 0.14, 0.014, 0.014, 0.1]}
  bearing: {times: [1.3, 2.1], values: [0, 0.9]}
  opening: {times: [0.5, 0.8, 2.4, 2.6], values: [0.035, 0.01, 0.01, 0.035]} # of each finger
  # The hand points down, so the wrist is as far above the fingertips as the shoulder is above the table.
  bend: 2 * acos(norm([reach, height]) / 0.5)
  lift: -atan2(height, reach) - bend / 2

robots:
  arm:
    file: ../assets/desk_arm.urdf
    material: {left_finger: rubber, right_finger: rubber}
    pose: {shoulder: -1.208, elbow: 1.772, tilt: 1.007, grip: 0.035}
    motors:
      pan: {position: bearing, stiffness: 400, damping: 15}
      shoulder: {position: lift, stiffness: 1500, damping: 40}
      elbow: {position: bend, stiffness: 1000, damping: 25}
      tilt: {position: pi / 2 - lift - bend, stiffness: 100, damping: 2}
      roll: {position: 0, stiffness: 20, damping: 0.5}
      grip: {position: opening, stiffness: 2000, damping: 40, max_force: 8}

bodies:
  table: {mesh: {plane: {normal: [0, 0, 1]}}, parameterization: static}
  block:
    mesh: {box: {size: [0.045, 0.045, 0.045], cells: [4, 4, 4]}}
    parameterization: soft
    material: rubber
    translate: [0.3, 0, 0.0227]
    energies:
      stable_neo_hookean: {young: 3.0e4, poisson: 0.4}
      damping: {viscosity: 100}
