# Materials for solids. Every entry is in the same language as a scene's `define`.
define:
  energies:
    stable_neo_hookean:
      doc: Rubber and flesh; recovers from inversion (Smith, de Goes and Kim 2018).
      over: tets
      projection: abs
      parameters:
        young: &young {unit: Pa, valid: young > 0, doc: "Young's modulus, or give both `mu` and `lambda`"}
        poisson: &poisson {default: 0.3, valid: -1 < poisson < 0.5, doc: "Poisson's ratio"}
        mu: &mu {default: young / (2 * (1 + poisson)), unit: Pa, valid: mu > 0, doc: Shear modulus}
        lambda: &lambda
          default: young * poisson / ((1 + poisson) * (1 - 2 * poisson))
          unit: Pa
          valid: lambda > -2 / 3 * mu
          doc: Lamé's first parameter
        remap: &remap {default: true, doc: Adjusts the coefficients to match linear elasticity at small strain}
      let:
        m: select(remap, 4 / 3 * mu, mu)
        l: select(remap, lambda + 5 / 6 * mu, lambda)
        Ic: squared_norm(F)
        J: det(F)
      # The paper's l/2 (J - 1 - 3m/4l)², expanded and shifted to zero at rest.
      energy: volume * (m / 2 * (Ic - 3 - log((Ic + 1) / 4)) + (l / 2 * (J - 1) - 3 / 4 * m) * (J - 1))

    macklin_mueller:
      doc: The cheapest neo-Hookean material, a polynomial (Macklin and Müller 2021).
      over: tets
      projection: abs
      parameters: {young: *young, poisson: *poisson, mu: *mu, lambda: *lambda, remap: *remap}
      let:
        l: select(remap, lambda + mu, lambda)
        J: det(F)
      energy: volume * (mu / 2 * (squared_norm(F) - 3) + (l / 2 * (J - 1) - mu) * (J - 1))

    stvk:
      doc: Saint Venant-Kirchhoff, linear in Green's strain; for large rotations with little compression.
      over: tets
      projection: abs
      parameters: {young: *young, poisson: *poisson, mu: *mu, lambda: *lambda}
      let:
        strain: (transpose(F) * F - identity(3)) / 2
      energy: volume * (mu * squared_norm(strain) + lambda / 2 * trace(strain)^2)

    orthogonality:
      doc: Keeps an affine body nearly rigid (Lan et al. 2022).
      over: body
      parameters:
        stiffness: {default: 1.0e8, unit: Pa, valid: stiffness >= 0, doc: Usually 1e8 to 1e11}
      energy: volume * stiffness * squared_norm(transpose(A) * A - identity(3))
