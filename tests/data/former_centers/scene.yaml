# Bodies whose centres of mass the first release put elsewhere. checkpoint.yasps is that release's, after frame 5, and
# frame_8.obj is where it went on to.
time: {integrator: implicit_euler}
define:
  parameterizations:
    wheel: {dofs: {angle: 0}, position: "center + rotation([0, 0, 1], angle) * (X - center)"}
    stretchy: {dofs: {A: "identity(3)"}, parameters: {pivot: center}, position: "pivot + A * (X - pivot)"}
bodies:
  shell: {mesh: {file: shell.obj}, parameterization: wheel, elements: triangles, thickness: 0.01, angular_velocity: [0, 0, 200]}
  solid: {mesh: {file: solid.obj}, parameterization: stretchy, translate: [5, 0, 0], self_contact: false, angular_velocity: [0, 0, 200], energies: {stvk: {young: 1.0e9}}}
  free: {mesh: {file: solid.obj}, parameterization: rigid, translate: [10, 0, 0], angular_velocity: [0, 0, 200]}
