# Every joint, with each kind of motor, a limit that is reached, joint friction, armature and a mimic.
time: {dt: 0.01, frames: 8}
contact: {enabled: false}
parameters: {goal: 100, gain: 5, drag: 0.02, most: 0.05, stop: -2, rub: 0.01, rotor: 0.002, ratio: 0.5, thrust: 1, pivot: 0.1, coil: 0.3, speed: 0.2, heavy: 0.3}
meshes:
  link: {box: {size: [0.1, 0.02, 0.03]}}
bodies:
  links:
    mesh: link
    parameterization: rigid
    instances: {grid: {count: [8, 1, 1], spacing: [0.1, 0, 0]}}
    translate: [0.05, 0, 0]
  tip: {mesh: link, parameterization: affine, translate: [0.85, 0, 0], mass: heavy}
joints:
  base: {type: hinge, between: links.0, point: [0, 0, 0], axis: [0, 0, 1], motor: {position: goal * t}}
  servo: {type: hinge, between: [links.0, links.1], point: [pivot, 0, 0], axis: [0, 0.3, 1], armature: rotor, motor: {position: 10, stiffness: gain, damping: drag}}
  weak: {type: hinge, between: [links.1, links.2], point: [0.2, 0, 0], axis: [0, 1, 0], motor: {velocity: 500, max_force: most}}
  stopped: {type: hinge, between: [links.2, links.3], point: [0.3, 0, 0], axis: [0, 0, 1], limits: [stop, 2], friction: rub}
  follower: {type: hinge, between: [links.3, links.4], point: [0.4, 0, 0], axis: [0, 1, 0], mimic: {joint: servo, ratio: ratio}}
  ram: {type: slider, between: [links.4, links.5], axis: [1, 0, 0], motor: {force: thrust}}
  weld: {type: fixed, between: [links.5, links.6]}
  socket: {type: ball, between: [links.6, links.7], point: [0.7, 0, 0]}
  twist: {type: spin, between: [links.6, links.7], axis: [1, 0, 0], motor: {force: 0.001}}
  wrist: {type: ball, between: [links.7, tip], point: [0.8, 0, 0]}
  coil: {type: torsion, between: [links.7, tip], stiffness: coil}
  cone: {type: cone, between: [links.6, links.7], axis: [1, 0, 0], damping: 0.01}
  rise: {type: travel, between: tip, axis: [0, 1, 0], motor: {velocity: speed, damping: 1}}
fit:
  parameters: [goal, gain, drag, most, stop, rub, rotor, ratio, thrust, pivot, coil, speed, heavy]
  loss: dot(tip.x[3], [1, 2, 3]) + 0.01 * base.motor_force + 0.01 * servo.coordinate + 1.0e-4 * weak.velocity + 0.1 * servo.motor_force
