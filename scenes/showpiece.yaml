# Every kind of body in one solve: a hammock hangs from four ropes and catches a soft ball, a stone, a caged bunny
# and some beads.
time: {dt: 0.01, frames: 200}
camera: {position: [1.2, 2.1, 2.7], target: [0, 0.42, 0]}
contact: {distance: 0.001, friction: 0.3, slip_velocity: 0.01}
parameters: {cells: 30}

bodies:
  ground: {mesh: {plane: {}}, parameterization: static}
  post:
    mesh: {box: {size: [0.05, 0.8, 0.05]}}
    parameterization: static
    translate: [-0.68, 0.4, -0.68]
    instances: {grid: {count: [2, 1, 2], spacing: [1.36, 0, 1.36]}}
  rope:
    mesh: {line: {length: 0.34, cells: 16}}
    parameterization: soft
    elements: edges
    thickness: 0.012
    translate: [0.747, 0.75, 0]
    instances:
      - {rotate: {axis: [0, 1, 0], degrees: 45}}
      - {rotate: {axis: [0, 1, 0], degrees: 135}}
      - {rotate: {axis: [0, 1, 0], degrees: 225}}
      - {rotate: {axis: [0, 1, 0], degrees: 315}}
    energies:
      stretch: {young: 1.0e8}
      rod_bending: {young: 1.0e5}
  hammock:
    mesh: {grid: {size: [0.8, 0.8], cells: [cells, cells]}}
    parameterization: soft
    elements: triangles
    thickness: 0.002
    density: 300
    translate: [0, 0.75, 0]
    energies:
      baraff_witkin: {young: 2.0e5}
      bending: {young: 1.0e5}
      damping: {viscosity: 1000}
      wind: {}
  bunny:
    mesh: {file: ../assets/bunny.obj, scale: 0.028, center: true}
    parameterization: {type: cage, cells: 4}
    density: 200
    translate: [0.02, 0.92, -0.08]
    energies:
      stable_neo_hookean: {young: 5.0e4, poisson: 0.4}
      damping: {viscosity: 200}
  ball:
    mesh: {sphere: {radius: 0.07}}
    parameterization: soft
    density: 400
    translate: [-0.14, 1.1, 0.14]
    energies:
      stable_neo_hookean: {young: 5.0e3, poisson: 0.45}
      damping: {viscosity: 50}
  stone:
    mesh: {file: ../assets/nut.obj, scale: 0.05}
    parameterization: affine
    translate: [0.14, 1.2, 0.16]
    rotate: {axis: [1, 0, 1], degrees: 40}
  beads:
    mesh: {box: {size: [0.08, 0.08, 0.08], cells: [2, 2, 2]}}
    parameterization: soft
    elements: points
    thickness: 0.03
    translate: [0, 1.5, 0.1]
    rotate: {axis: [1, 2, 3], degrees: 30}

attachments:
  knots: {between: [rope, post], select: [16, 33, 50, 67]}
  corners: {between: [rope, hammock], select: [0, 17, 34, 51]}
