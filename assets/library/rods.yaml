# Rods: bodies with `elements: edges`, whose `thickness` is their diameter.
define:
  energies:
    stretch:
      doc: A spring along each edge.
      over: edges
      parameters: &modulus
        young: {unit: Pa, valid: young > 0, doc: "Young's modulus"}
        poisson: {default: 0.3, doc: Has no effect}
      energy: volume * young / 2 * (norm(F) - 1)^2
    rod_bending:
      doc: >-
        Resists changes of curvature, as a round beam does (Bergou et al. 2008). A rod has no twist, so a curved one
        keeps the size of each bend but not its plane.
      over: bends
      parameters:
        <<: *modulus
        straight: {default: false, doc: "Rests straight, and not in the mesh's own shape"}
      let:
        bend: curvature_binormal(x)
        rest: select(straight, 0, curvature_binormal(X))
        # A bend's size has no derivative at zero, so it is rounded off there.
        rounding: 1.0e-4 * squared_norm(rest) + 1.0e-30
        excess: bend * (1 - sqrt((squared_norm(rest) + rounding) / (squared_norm(bend) + rounding)))
        change: linearized(select(dimension == 2, bend - rest, excess))
        second_moment: select(dimension == 2, thickness^3 / 12, pi / 64 * thickness^4)
      energy: young * second_moment / (2 * length) * squared_norm(change)

  functions:
    # Along the axis of the turn at x[1], and twice the tangent of half its angle long.
    curvature_binormal(x):
      let: {a: "x[1] - x[0]", b: "x[2] - x[1]"}
      value: 2 * cross(a, b) / (norm(a) * norm(b) + dot(a, b))
