# Hard and soft pins on affine bodies, a joint at its limit, a motor and an attachment, in the plane.
dimension: 2
solver: {newton: {tolerance: 1.0e-5}}
bodies:
  floor: {mesh: {plane: {}}, parameterization: static}
  sprung: {mesh: {box: {size: [0.1, 0.1]}}, parameterization: affine, translate: [-1, 1], pins: {top: {select: [3], stiffness: 1.0e4}}}
  bob: {mesh: {box: {size: [0.1, 0.2]}}, parameterization: affine, translate: [0, 1], pins: {top: {select: [2]}}}
  flap: {mesh: {box: {size: [0.4, 0.04]}}, parameterization: rigid, translate: [1.2, 1]}
  ram: {mesh: {box: {size: [0.1, 0.1]}}, parameterization: affine, translate: [2, 0.3]}
  jelly:
    mesh: {box: {size: [0.1, 0.1], cells: [2, 2]}}
    parameterization: soft
    instances: [{translate: [2, 0.19]}, {translate: [3, 0.052], velocity: [1, 0]}]
    energies: {stable_neo_hookean: {young: 1.0e5, poisson: 0.3}}
joints:
  hinge: {type: hinge, between: flap, point: [1, 1], limits: [0, 90]}
  guide: {type: slider, between: ram, axis: [1, 0], motor: {velocity: 0.5, max_force: 1000}}
attachments:
  glue: {between: [jelly.0, ram], within: 0.02}
