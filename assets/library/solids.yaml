# Materials for solids. Every entry is in the same language as a scene's `define`. In a planar scene `tets` are the
# triangles, and each material is in plane strain.
define:
  energies:
    stable_neo_hookean:
      doc: The first choice, for rubber and flesh. It recovers from inversion (Smith, de Goes and Kim 2018).
      over: tets
      projection: abs
      parameters:
        young: &young {unit: Pa, valid: young > 0, doc: "Young's modulus, or give both `mu` and `lambda`"}
        poisson: &poisson {default: 0.3, valid: -1 < poisson < 0.5, doc: "Poisson's ratio"}
        mu: &mu {default: young / (2 * (1 + poisson)), unit: Pa, valid: mu > 0, doc: Shear modulus}
        lambda: &lambda
          default: young * poisson / ((1 + poisson) * (1 - 2 * poisson))
          unit: Pa
          valid: lambda > -2 / dimension * mu
          doc: Lamé's first parameter
        remap: &remap {default: true, doc: Adjusts the coefficients to match linear elasticity at small strain}
      let:
        n: dimension
        m: select(remap, (n + 1) / n * mu, mu)
        l: select(remap, lambda + (1 - 2 / (n * (n + 1))) * mu, lambda)
        Ic: squared_norm(F)
        J: det(F)
      # The paper's l/2 (J - 1 - 3m/4l)², expanded and shifted to zero at rest.
      energy: volume * (m / 2 * (Ic - n - log((Ic + 1) / (n + 1))) + (l / 2 * (J - 1) - n / (n + 1) * m) * (J - 1))

    neo_hookean:
      doc: The engineers' neo-Hookean material, for when no element may ever invert. It cannot start inverted.
      over: tets
      projection: abs
      parameters: &lame {young: *young, poisson: *poisson, mu: *mu, lambda: *lambda}
      let: {J: det(F)}
      positive: J
      energy: volume * (mu / 2 * (squared_norm(F) - dimension) - mu * log(J) + lambda / 2 * log(J)^2)

    macklin_mueller:
      doc: The cheapest neo-Hookean material, a polynomial (Macklin and Müller 2021).
      over: tets
      projection: abs
      parameters: {<<: *lame, remap: *remap}
      let:
        l: select(remap, lambda + mu, lambda)
        J: det(F)
      energy: volume * (mu / 2 * (squared_norm(F) - dimension) + (l / 2 * (J - 1) - mu) * (J - 1))

    mooney_rivlin:
      doc: Rubber fitted to measurements, by `c10`, `c01` and `bulk`. It never inverts.
      over: tets
      projection: abs
      parameters:
        <<: *lame
        c10: {default: 0.4 * mu, unit: Pa, valid: c10 >= 0, doc: The coefficient of the first invariant}
        c01: {default: 0.1 * mu, unit: Pa, valid: c01 >= 0, doc: The coefficient of the second invariant. The shear modulus is 2 (c10 + c01)}
        bulk: {default: lambda + 2 / 3 * mu, unit: Pa, valid: bulk > 0, doc: Bulk modulus}
      let:
        J: det(F)
        I1: squared_norm(F) + 3 - dimension
        I2: (I1^2 - squared_norm(transpose(F) * F) - 3 + dimension) / 2
        scale: exp(-2 / 3 * log(J))
      positive: J
      energy: volume * (c10 * (scale * I1 - 3) + c01 * (scale^2 * I2 - 3) + bulk / 2 * (J - 1) * log(J))

    linear:
      doc: Linear elasticity. It is right only for small displacements because any rotation makes it swell.
      over: tets
      parameters: *lame
      let:
        strain: (F + transpose(F)) / 2 - identity(dimension)
      energy: volume * (mu * squared_norm(strain) + lambda / 2 * trace(strain)^2)

    stvk:
      doc: Saint Venant-Kirchhoff, linear in Green's strain; for large rotations with little compression.
      over: tets
      projection: abs
      parameters: *lame
      let:
        strain: (transpose(F) * F - identity(dimension)) / 2
      energy: volume * (mu * squared_norm(strain) + lambda / 2 * trace(strain)^2)

    corotated:
      doc: Linear elasticity in a frame that turns with each element; for stiff bodies that bend far.
      over: tets
      parameters: *lame
      let: {stretch: singular_values(F) - 1}
      energy: volume * (mu * squared_norm(stretch) + lambda / 2 * sum(stretch)^2)

    arap:
      doc: As rigid as possible, for posing shapes. It does not keep volume, and has no Young's modulus of its own.
      over: tets
      parameters: {young: *young, poisson: *poisson, mu: *mu, lambda: {default: 0, doc: Has no effect}}
      energy: volume * mu / 2 * squared_norm(singular_values(F) - 1)

    fibre:
      doc: Add it to another material to stiffen one direction, as in muscle, wood or a tyre.
      over: tets
      parameters:
        stiffness: {unit: Pa, valid: stiffness >= 0, doc: "Young's modulus that the fibres add"}
        direction: {default: "col(identity(dimension), 0)", valid: norm(direction) > 0, doc: The direction of the fibres at rest}
        compression: {default: 1, valid: compression >= 0, doc: The fraction of the stiffness that also resists shortening}
        rest_stretch: {default: 1, valid: rest_stretch > 0, doc: The stretch at which the fibres are relaxed. Below 1 they contract}
      let: {strain: norm(F * normalize(direction)) - rest_stretch}
      energy: volume * stiffness / 2 * select(strain < 0, compression, 1) * strain^2

    orthogonality:
      doc: Keeps an affine body nearly rigid (Lan et al. 2022).
      over: body
      parameters:
        stiffness:
          default: 1.0e8
          excess: norm(transpose(A) * A - identity(dimension)) / 0.002 # a strain of 0.1%
          unit: Pa
          valid: stiffness >= 0
          doc: If it is left out or `auto`, it grows from this as far as the body's loads need
      energy: volume * stiffness * squared_norm(transpose(A) * A - identity(dimension))
