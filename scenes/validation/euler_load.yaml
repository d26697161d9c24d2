# A perfectly straight wire on two ball joints is shortened by a thousandth. It must buckle, and then push with
# Euler's load.
time: {integrator: static, frames: 1}
gravity: [0, 0, 0]
bodies:
  wire:
    mesh: {line: {length: 1, cells: 40}}
    parameterization: soft
    elements: edges
    thickness: 0.004
    energies: {stretch: {young: 2.0e11}, rod_bending: {young: 2.0e11}}
    pins:
      foot: {select: [0]}
      head: {select: [40], motion: "X - [0.1 * t, 0, 0]"}
