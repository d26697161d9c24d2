# A ball dents an aluminium can. Then a plate crushes it, and lifts again.
time: {dt: 0.01, frames: 150}
contact: {friction: 0.3}
camera: {position: [-0.11, 0.085, 0.15], target: [0.005, 0.04, 0]}
parameters:
  poke: {times: [0, 0.25, 0.45, 0.7], values: [0, 0.018, 0, -0.04]}
  press: {times: [0.45, 1.3, 1.5], values: [0, 0.065, 0.02]}
bodies:
  ground: {mesh: {plane: {point: [0, -0.0004, 0], normal: [0, 1, 0]}}, parameterization: static}
  can:
    mesh: {file: ../assets/can.obj}
    parameterization: soft
    elements: triangles
    thickness: 0.0004
    density: 2700
    energies:
      plastic_membrane: &aluminium {young: 7.0e10, poisson: 0.33, yield_stress: 1.0e8, hardening: 1.0e9}
      plastic_bending: *aluminium
    pins:
      base: {select: "X[1] < 0.0001"}
  ball:
    mesh: {sphere: {radius: 0.012, subdivisions: 2}}
    parameterization: static
    translate: [0.014, 0.06, 0.045]
    motion: X - poke * [0.3, 0, 0.95]
  plate:
    mesh: {box: {size: [0.12, 0.01, 0.12]}}
    parameterization: static
    translate: [0, 0.122, 0]
    motion: X - [0, press, 0]
