# Barriers, and the formulas that the simulator builds contact, friction and inertia from.
define:
  barriers:
    log:
      doc: The barrier of IPC (Li et al. 2020).
      value: -(s - s_hat)^2 * log(s / s_hat)
    log_squared:
      doc: The barrier of GIPC and YASPS, stiffer at small gaps.
      value: (s - s_hat)^2 * log(s / s_hat)^2

  # In these, x has a row for each vertex: first the point or the first edge.
  functions:
    line_squared_distance(offset, direction): squared_norm(cross(offset, direction)) / squared_norm(direction)
    plane_squared_distance(offset, u, v): dot(offset, cross(u, v))^2 / squared_norm(cross(u, v))

    point_point_squared_distance(x): squared_norm(x[0] - x[1])
    point_edge_squared_distance(x): line_squared_distance(x[0] - x[1], x[2] - x[1])
    point_triangle_squared_distance(x): plane_squared_distance(x[0] - x[1], x[2] - x[1], x[3] - x[1])
    point_plane_squared_distance(x): point_triangle_squared_distance(x)
    # A planar scene's plane: its second point is off z = 0.
    point_line_squared_distance(x): line_squared_distance(x[0] - x[1], x[3] - x[1])
    # `ends` counts the closest features that are ends: vertex 0, and then vertex 2.
    edge_edge_squared_distance(x, ends):
      let: {u: "x[1] - x[0]", v: "x[3] - x[2]", w: "x[0] - x[2]"}
      value: >-
        select(ends == 0, plane_squared_distance(w, u, v),
               select(ends == 1, line_squared_distance(w, v), squared_norm(w)))

    # Fades the barrier out as two edges become parallel, where their distance is not smooth.
    edge_mollifier(x, threshold):
      let: {c: "squared_norm(cross(x[1] - x[0], x[3] - x[2]))"}
      value: select(c < threshold, (2 - c / threshold) * c / threshold, 1)

    # |u|, rounded off below `creep`. The cubic term is dropped at zero, where it has no derivatives.
    smoothed_slip(u, creep):
      let:
        s: squared_norm(u)
        cubic: select(s > 1.0e-24 * creep^2, s * sqrt(s), 0)
      value: select(s < creep^2, s / creep - cubic / (3 * creep^2) + creep / 3, sqrt(s))

    half_mass_norm(lag, mass): dot(lag, mass * lag) / 2

    # Zero when flat, and positive where the surface is convex. The shared edge comes first.
    dihedral_angle(x):
      let:
        edge: x[1] - x[0]
        first: cross(edge, x[2] - x[0])
        second: cross(x[3] - x[0], edge)
      value: atan2(dot(cross(first, second), edge) / norm(edge), dot(first, second))
