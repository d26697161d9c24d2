# A rubber bar with a stiffer half is twisted through a whole turn. To see its stress, run with --format vtu and open
# frames.pvd in ParaView.
time: {dt: 0.025, frames: 40, integrator: static}
gravity: [0, 0, 0]

bodies:
  bar:
    mesh: {box: {size: [1, 0.16, 0.16], cells: [24, 4, 4]}, regions: "X[0] > 0"}
    parameterization: soft
    energies:
      neo_hookean: {young: {regions: {0: 1.0e6, 1: 2.0e6}}, poisson: 0.45}
    pins:
      left: {select: "X[0] < -0.499"}
      right: {select: "X[0] > 0.499", motion: {keyframes: [{t: 0}, {t: 1, rotate: {axis: [1, 0, 0], degrees: 360}}]}}

output:
  fields:
    stretch: singular_values(F)[0]
    mu: {energy: neo_hookean}
