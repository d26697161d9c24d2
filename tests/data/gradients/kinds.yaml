# Each parameterization, spinning, with an attachment of each kind.
time: {dt: 0.01, frames: 4}
contact: {enabled: false}
parameters: {spin: [100, 200, 300], tilt: 20, young: 2.0e4, heavy: 2, tether: 200, seam: 300, stiff: 1.0e5, lift: 0.5, at: 0.3}
meshes:
  box: {box: {size: [0.1, 0.08, 0.06], cells: [2, 1, 1]}}
bodies:
  rigid: {mesh: box, parameterization: rigid, angular_velocity: spin, rotate: {axis: [0, 0, 1], degrees: tilt}, mass: heavy}
  affine: {mesh: box, parameterization: affine, translate: [at, 0, 0], angular_velocity: spin, energies: {orthogonality: {stiffness: stiff}, buoyancy: {share: lift}}}
  caged: {mesh: box, parameterization: {type: cage, cells: 1}, translate: [0, 0.2, 0], angular_velocity: spin, energies: {neo_hookean: {young: young}}}
  skinned:
    mesh: box
    parameterization: {type: skinned, handles: [[-0.05, 0, 0], [0.05, 0, 0]]}
    translate: [0.3, 0.2, 0]
    energies: {neo_hookean: {young: young}}
  partly:
    mesh: box
    parameterization: {type: partly_affine, select: "X[0] < 0.01"}
    translate: [0, -0.07, 0]
    energies: {neo_hookean: {young: young}}
attachments:
  tether: {type: spring, between: [caged, skinned], vertices: [[2, 0], [11, 9]], stiffness: tether}
  seam: {type: stitch, between: [skinned, affine], vertices: [[0, 3]], stiffness: seam, duration: 0.5}
  strut: {type: spring, between: [rigid, affine], vertices: [[2, 0]]}
  glue: {between: [partly, rigid], vertices: [[11, 8]]}
fit:
  parameters: [spin, tilt, young, heavy, tether, seam, stiff, lift, at]
  loss: dot(rigid.x[3] + affine.x[5] + caged.x[0] + skinned.x[8] + partly.x[2], [1, 2, 3])
  final_loss: 1.0e-4 * dot(rigid.angular_velocity, [1, 2, 3]) + 0.1 * affine.orientation[0, 2]
