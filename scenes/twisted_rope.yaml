# A rope is twisted through eight turns and then given slack. It coils around itself, into a plectoneme.
time: {dt: 0.02, frames: 250}
camera: {position: [0.3, -0.1, 0.75], target: [0, -0.2, 0]}
parameters: {cells: 80}
contact: {friction: 0.1}
bodies:
  rope:
    mesh: {line: {length: 1, cells: cells}}
    parameterization: soft
    elements: edges
    thickness: 0.012
    energies:
      stretch: {young: 2.0e7}
      rod_bending: {young: 2.0e7}
      drag: {rate: 5}
    pins:
      ends:
        select: abs(X[0]) > 0.5 - 1.5 / cells
        motion: X - [0.42 * sign(X[0]) * clamp((t - 1) / 3, 0, 1), 0, 0]
        twist: 4 * 360 * sign(X[0]) * min(t / 2, 1)
