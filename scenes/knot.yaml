# An overhand knot in a rope is pulled tight by its ends.
time: {dt: 0.01, frames: 200}
gravity: [0, 0, 0]
contact: {distance: 0.0005, friction: 0.1}
bodies:
  rope:
    mesh: {file: ../assets/knot.obj}
    parameterization: soft
    elements: edges
    thickness: 0.008
    energies:
      stretch: {young: 1.0e7}
      rod_bending: {young: 1.0e5, straight: true}
      drag: {rate: 5}
    pins:
      # Springs, so that the pull ends at some tens of newtons.
      ends: {select: [0, 180], stiffness: 200, motion: "X + [0.42 * min(t / 1.6, 1) * sign(X[0]), 0, 0]"}
