# Rods: bodies with `elements: edges`, whose `thickness` is their diameter unless they have a `section`.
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
        Resists bending and twist, as a beam of the body's section does (Bergou et al. 2008 and 2010). A curved rod keeps
        its shape.
      over: bends
      parameters:
        <<: *modulus
        poisson: {default: 0.3, valid: -1 < poisson <= 0.5, doc: "Poisson's ratio, which sets the stiffness in twist"}
        straight: {default: false, doc: "Rests straight, and not in the mesh's own shape"}
        turns: {default: 0, unit: 1/m, doc: "The right-handed turns in each metre by which it would twist if left free. In a ring they are locked in"}
      let:
        # The bend at rest turns with the section.
        rest: select(straight, 0, transpose(directors) * (rest_directors * curvature_binormal(X)))
        change: curvature_binormal(x) - rest
        moments: section_moments(width, thickness)
        stiff_axis: select(width > thickness, directors[0], directors[1])
        bending: moments[0] * squared_norm(linearized(change)) + (moments[1] - moments[0]) * linearized(dot(change, stiff_axis))^2
        torsion: moments[2] / (2 * (1 + poisson)) * linearized(twist - rest_twist - 2 * pi * turns * length)^2
      energy: young / (2 * length) * (bending + torsion)

  functions:
    # Along the axis of the turn at x[1], and twice the tangent of half its angle long.
    curvature_binormal(x):
      let: {a: "x[1] - x[0]", b: "x[2] - x[1]"}
      value: 2 * cross(a, b) / (norm(a) * norm(b) + dot(a, b))
    # The lesser and the greater second moment, and the torsion constant. With no width the section is round, and
    # otherwise a rectangle, whose constant is Roark's fit.
    section_moments(width, thickness):
      let:
        a: max(width, thickness)
        b: min(width, thickness)
        rectangle: a * b * [b^2 / 12, a^2 / 12, b^2 * (1 / 3 - 0.21 * b / a * (1 - (b / a)^4 / 12))]
      value: select(width > 0, rectangle, pi / 64 * thickness^4 * [1, 1, 2])
