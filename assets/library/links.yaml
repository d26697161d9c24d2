# What ties bodies together. `hold` is in metres, and is kept at zero.
define:
  # Each body carries the joint's point, `p` and `q`, and its frame, `A` and `B`, whose first column is the axis.
  joints:
    fixed:
      doc: Allows no motion.
      hold: ["q - p", "size * col(B - A, 0)", "size * col(B - A, 1)", "size * col(B - A, 2)"]
    ball:
      doc: Allows any rotation about `point`.
      hold: q - p
    hinge:
      doc: Allows rotation about `axis` through `point`.
      hold: ["q - p", "size * col(B - A, 0)"]
      let: {R: transpose(A) * B}
      angle: linearized(atan2(R[2, 1] - R[1, 2], R[1, 1] + R[2, 2]))
    slider:
      doc: Allows translation along `axis`.
      let:
        along: normalize(col(A, 0))
        aside: linearized(q - p - dot(q - p, along) * along)
      hold: [aside, "size * col(B - A, 0)", "size * col(B - A, 1)", "size * col(B - A, 2)"]
      distance: linearized(dot(q - p, along))
    # These four go beside a ball joint, or between a floating body and the world.
    spin:
      doc: Holds nothing. Its coordinate sums the second body's turns about its own copy of `axis`.
      hold: []
      let: {D: transpose(transpose(A_previous) * B_previous) * transpose(A) * B}
      angle: coordinate_previous + linearized(2 * atan2(D[2, 1] - D[1, 2], 1 + trace(D)))
    travel:
      doc: Holds nothing. Its coordinate is how far `point` has gone along `axis`.
      hold: []
      distance: linearized(dot(q - p, col(A, 0)))
    cone:
      doc: Holds nothing. Its coordinate is the whole angle by which the second body has turned, about any axis.
      hold: []
      angle: turn_angle(transpose(A) * B)
    torsion:
      doc: Allows translation only. With a `stiffness`, which is then in N m for each radian, it is a spring.
      let:
        R: transpose(A) * B
        sine: ["R[2, 1] - R[1, 2]", "R[0, 2] - R[2, 0]", "R[1, 0] - R[0, 1]"]
      hold: linearized(turn_angle(R) * sine / sqrt(squared_norm(sine) + 4.0e-18))

  attachments:
    bond:
      doc: Glues each vertex to the other body where it starts, so that it moves and turns with it.
      hold: linearized(overshoot(x - carried, slack))
    stitch:
      doc: Sews each vertex to its point of the other body, as closely as contact allows.
      stiffness: 1000
      parameters:
        duration: {default: 0, unit: s, valid: duration >= 0, doc: The time over which the seam closes}
      let:
        left: select(t < duration, 1 - t / duration, 0)
        length: clearance + left * max(rest_distance - clearance, 0)
      hold: select(squared_norm(x - nearest) > length^2, overshoot(x - nearest, length), 0)
    spring:
      doc: Keeps the first distance between each vertex and its point, as a strut does or, with a `stiffness`, a spring.
      parameters:
        scale: {default: 1, valid: scale >= 0, doc: The factor by which that distance is multiplied}
      hold: overshoot(x - nearest, scale * rest_distance)

  functions:
    # The angle of a rotation matrix, rounded off near zero so that it has a slope there.
    turn_angle(R): atan2(sqrt(squared_norm(R - transpose(R)) / 2 + 4.0e-18), trace(R) - 1)
    # How much longer a vector is than a length, in the first entry; with no length, the vector itself.
    overshoot(vector, length): select(length > 0, (norm(vector) - length) * col(identity(dimension), 0), vector)
    # The energy of a spring whose force stays between two bounds; `tie` is its goal, stiffness and those bounds,
    # and then the stiffness and the rest value of a brake, which the solver sets to help Newton's method along.
    bounded_spring(value, tie):
      let: {force: "spring_force(value, tie)"}
      value: force * (value - tie[0] - force / (2 * tie[1])) + tie[4] / 2 * (value - tie[5])^2
    spring_force(value, tie): clamp(tie[1] * (value - tie[0]), tie[2], tie[3])
