# Sheets: bodies with `elements: triangles` and a `thickness`. All are in plane stress.
define:
  energies:
    membrane:
      doc: An isotropic sheet of neo-Hookean material, for rubber, film and leather.
      over: triangles
      parameters: &lame
        young: {unit: Pa, valid: young > 0, doc: "Young's modulus, or give both `mu` and `lambda`"}
        poisson: {default: 0.3, valid: -1 < poisson < 0.5, doc: "Poisson's ratio"}
        mu: {default: young / (2 * (1 + poisson)), unit: Pa, valid: mu > 0, doc: Shear modulus}
        lambda:
          default: young * poisson / ((1 + poisson) * (1 - 2 * poisson))
          unit: Pa
          valid: lambda > -2 / 3 * mu
          doc: Lamé's first parameter
      let:
        area_ratio_squared: det(transpose(F) * F)
        log_J: log(area_ratio_squared) / 2
      energy: volume * mu * (squared_norm(F) / 2 - 1 - log_J + lambda / (lambda + 2 * mu) * log_J^2)
    baraff_witkin:
      doc: >-
        Woven cloth, with a stiffness for each of two thread directions and one for shear (Baraff and Witkin 1998).
        The threads follow the mesh's UVs, or else its x axis.
      over: triangles
      parameters:
        <<: *lame
        warp: {default: mu * (3 * lambda + 2 * mu) / (lambda + mu), unit: Pa, valid: warp > 0, doc: "Young's modulus along the warp threads (u)"}
        weft: {default: mu * (3 * lambda + 2 * mu) / (lambda + mu), unit: Pa, valid: weft > 0, doc: Young's modulus along the weft threads (v)}
        shear: {default: mu, unit: Pa, valid: shear >= 0, doc: Resists the change of angle between threads}
        degrees: {default: 0, doc: The angle by which both thread directions are turned about the normal}
      let:
        threads: rotation(degrees * pi / 180) * directions
        u: F * col(threads, 0)
        v: F * col(threads, 1)
        a: norm(u) - 1
        b: norm(v) - 1
        nu: lambda / (2 * (lambda + mu))
        stretching: (warp * a^2 + weft * b^2 + 2 * nu * sqrt(warp * weft) * a * b) / (1 - nu^2)
        skew: dot(u, v) - dot(col(directions, 0), col(directions, 1))
      energy: volume / 2 * (stretching + shear * skew^2)
    bending:
      doc: >-
        A thin plate of the body's thickness. Each triangle's curvature comes from the dihedral angles at its edges
        (Oñate and Zárate 2000), so the result hardly depends on the mesh.
      over: patches
      parameters: &bending
        <<: *lame
        flat: {default: false, doc: "Rests flat, as a sewn garment does, and not in the mesh's own shape"}
      let:
        nu: lambda / (2 * (lambda + mu))
        coupling: plate_coupling(X, inner, curvature_correction, nu)
        turns: linearized(wrapped_angle(angles - select(flat, 0, rest_angles)))
        bend_squared: plate_bend_squared(coupling, hadamard(turns, widths^-1), turns)
      energy: area * plate_rigidity(mu, lambda, thickness) / 2 * bend_squared
    hinge_bending:
      doc: >-
        A spring in each dihedral angle (Grinspun et al. 2003). It is cheaper than `bending`, but softer by a share
        that depends on the mesh: a fifth on a square grid.
      over: hinges
      parameters: *bending
      let:
        turn: linearized(wrapped_angle(angle - select(flat, 0, rest_angle)))
      energy: plate_rigidity(mu, lambda, thickness) / 2 * length^2 / area * turn^2
    strain_limit:
      doc: A barrier that keeps every principal stretch of a sheet, rod or solid strictly below `limit`.
      over: elements
      parameters:
        limit: {default: 1.1, valid: limit > 1, doc: The greatest ratio of length to rest length}
        onset: {default: (1 + limit) / 2, valid: 1 <= onset < limit, doc: Below this stretch it does nothing}
        stiffness: {default: 1.0e6, unit: Pa, valid: stiffness > 0, doc: The stress halfway from onset to limit}
      let:
        stretches: singular_values(F)
        share: max(stretches - onset, 0) / (limit - onset)
      positive: limit - stretches[0]
      energy: volume * stiffness / 2 * (limit - onset) * dot(share^3, (1 - share)^-1)
    wind:
      doc: The pressure of air on each triangle, along its normal and with the square of their relative speed.
      over: triangles
      parameters:
        velocity: {default: zeros(dimension), unit: m/s, doc: The velocity of the air}
        density: {default: 1.2, unit: kg/m³, valid: density >= 0, doc: The density of the air}
        coefficient: {default: 1.2, valid: coefficient >= 0, doc: "The drag coefficient of a plate that faces the wind"}
      let:
        normal: normalize(area_vector(select(inertial, x_previous, constant(x))))
        shift: dot(normal, transpose(x - x_base) * [1, 1, 1]) / 3
        speed: dot(normal, velocity) - inertial * shift / dt_base
        potential: select(inertial, dt_base / 3 * abs(speed)^3, -abs(speed) * speed * shift)
      energy: area * density * coefficient / 2 * potential
    inflation:
      doc: Pushes each triangle toward the side from which it turns counterclockwise. The surface may be open.
      over: triangles
      parameters:
        pressure: {unit: Pa}
      let:
        mean_area: (area_vector(x_previous) + 4 * area_vector((x_previous + x) / 2) + area_vector(x)) / 6
        swept: linearized(dot(mean_area, transpose(x - x_previous) * [1, 1, 1]) / 3)
      energy: -pressure * swept

  functions:
    area_vector(x): cross(x[1] - x[0], x[2] - x[0]) / 2
    plate_rigidity(mu, lambda, thickness): thickness^3 / 3 * mu * (lambda + mu) / (lambda + 2 * mu)
    # K, such that c'K c is (1 - nu) |k|² + nu tr(k)², if a triangle's curvature k is the sum of `correction` c
    # across its sides.
    plate_coupling(X, inner, correction, nu):
      let:
        sides: ["X[1] - X[0]", "X[2] - X[1]", "X[0] - X[2]"]
        tangents: ["normalize(sides[0])", "normalize(sides[1])", "normalize(sides[2])"]
        cosines: tangents * transpose(tangents)
        plain: (1 - nu) * hadamard(cosines, cosines) + nu * outer([1, 1, 1], [1, 1, 1])
        clamped: transpose(correction) * plain * correction
      value: released(released(released(clamped, [1, 0, 0], inner), [0, 1, 0], inner), [0, 0, 1], inner)
    # A patch may be cut otherwise than the mesh, so no contact keeps its angles from passing pi, where they change sign.
    # Their coupling fades out just before, which keeps the energy continuous.
    plate_bend_squared(coupling, curvatures, turns):
      let:
        coupled: hadamard(curvatures, 1 - (turns / pi)^8)
        own: "[coupling[0, 0], coupling[1, 1], coupling[2, 2]]"
      value: dot(coupled, coupling * coupled) + dot(own, curvatures^2 - coupled^2)
    # A stiffness matrix with one of its angles, marked in `side`, left free unless that side is an inner one.
    released(K, side, inner): K - (1 - dot(side, inner)) * outer(K * side, K * side) / dot(side, K * side)
    # The same angle, between -pi and pi.
    wrapped_angle(angle): angle - 2 * pi * floor(angle / (2 * pi) + 0.5)
