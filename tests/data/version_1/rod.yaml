# A clamped rod falls in a plane, so it never twists.
time: {integrator: implicit_euler}
solver: {newton: {tolerance: 1.0e-5}}
bodies:
  rod:
    mesh: {line: {length: 0.3, cells: 8}}
    parameterization: soft
    elements: edges
    thickness: 0.01
    energies: {stretch: {young: 1.0e7}, rod_bending: {young: 1.0e7}}
    pins: {wall: {select: [0, 1]}}
