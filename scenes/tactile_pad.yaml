# A ball is pressed into a pad of gel and drawn across it. examples/python/tactile_pad.py reads the pad's depth image.
time: {dt: 0.02, frames: 30}
camera: {position: [0.025, 0.035, 0.055], target: [0, 0.002, 0]}
contact: {friction: 0.1}

parameters:
  cells: 16
  press: 0.0015 * min(t / 0.2, 1)
  slide: 0.008 * clamp((t - 0.2) / 0.4, 0, 1)

bodies:
  gel:
    mesh: {box: {size: [0.024, 0.004, 0.024], cells: [cells, 2, cells]}}
    parameterization: soft
    translate: [0, -0.002, 0]
    energies:
      stable_neo_hookean: {young: 1.0e5, poisson: 0.4}
    pins:
      back: {select: "X[1] < -0.0039"}
  ball:
    mesh: {sphere: {radius: 0.008, subdivisions: 3}}
    parameterization: static
    translate: [-0.003, 0.0085, 0] # half a millimetre above the gel
    motion: X + [slide, -press, 0]
