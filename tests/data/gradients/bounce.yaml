# A spinning rigid box bounces off a slope, and a second one lands flat and sets a hinged flap going.
time: {dt: 0.01, frames: 16}
parameters: {bounce: 0.6, rub: 0.3, throw: [0.5, -1, 0.1], drop: 0.07, size: 1}
contact: {restitution: bounce, friction: rub}
bodies:
  slope: {mesh: {plane: {}}, parameterization: static}
  box:
    mesh: {box: {size: [0.05, 0.04, 0.06]}}
    parameterization: rigid
    scale: size
    translate: [0, 0.1, 0]
    rotate: {axis: [1, 0.2, 0.7], degrees: 35}
    velocity: throw
    angular_velocity: [100, 50, 0]
  flat: {mesh: {box: {size: [0.05, 0.04, 0.06]}}, parameterization: affine, translate: [1, drop, 0]}
  flap: {mesh: {box: {size: [0.1, 0.02, 0.04]}}, parameterization: rigid, translate: [2, drop, 0], rotate: {axis: [1, 0, 0], degrees: 10}}
joints:
  hinge: {type: hinge, between: flap, point: [1.95, drop, 0], axis: [0, 0, 1]}
fit:
  parameters: [bounce, rub, throw, drop, size]
  final_loss: dot(box.center_of_mass, [1, 2, 3]) + flat.center_of_mass[1] + flap.center_of_mass[1]
