# A bar is bent past its yield and let go, while a Maxwell branch relaxes. Each tet has its own modulus.
time: {dt: 0.1, frames: 6, integrator: static}
contact: {enabled: false}
parameters:
  moduli: [1.0e6, 1.1e6, 1.2e6, 0.9e6, 1.0e6, 1.3e6, 1.1e6, 0.8e6, 1.0e6, 1.2e6, 0.9e6, 1.1e6]
  strength: 2.0e4
  hardening: 1.0e5
  shear: 1.0e5
  time: 0.15
  load: {times: [0, 0.3, 0.6], values: [0, -120, 0]}
bodies:
  bar:
    mesh: {box: {size: [0.2, 0.1, 0.1], cells: [2, 1, 1]}}
    parameterization: soft
    order: 1
    pins: {select: "X[0] < -0.099"}
    energies:
      plastic: {young: moduli, yield_stress: strength, hardening: hardening}
      viscoelastic: {shear: shear, relaxation_time: time}
      traction: {total: [0, load, 0], select: "X[0] > 0.099"}
fit:
  parameters: [moduli, strength, hardening, shear, time, load]
  final_loss: bar.x[11][1]
