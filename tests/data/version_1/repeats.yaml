# Bodies whose centres of mass were elsewhere while a repeated face counted twice. They spin, and one slides.
time: {integrator: bdf2}
solver: {newton: {tolerance: 1.0e-5}}
meshes:
  shell: {file: repeats.obj, scale: 0.2}
bodies:
  floor: {mesh: {plane: {}}, parameterization: static}
  affine: &shell
    mesh: shell
    parameterization: affine
    elements: triangles
    thickness: 0.01
    instances: [{translate: [0, 1, 0], angular_velocity: [100, 200, 50]}, {translate: [1, 0.012, 0], velocity: [1, 0, 0]}]
  rigid:
    <<: *shell
    parameterization: rigid
    instances: [{translate: [2, 1, 0], angular_velocity: [200, -50, 100]}]
