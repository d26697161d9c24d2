# Materials with a history. Each energy is the least that a step can cost over all the flow that it allows (Ortiz and
# Stainier 1999), so its stress is already that of the step's end, and `update` then records the flow.
define:
  energies:
    plastic:
      doc: >-
        Metal or clay: elastic in Hencky's strain up to von Mises' yield stress, and then it flows at constant volume.
        It cannot start inverted.
      over: tets
      projection: abs
      parameters: &plastic
        young: {unit: Pa, valid: young > 0, doc: "Young's modulus"}
        poisson: {default: 0.3, valid: -1 < poisson < 0.5, doc: "Poisson's ratio"}
        yield_stress: {unit: Pa, valid: yield_stress > 0, doc: The stress at which a bar in tension starts to flow}
        hardening: {default: 0, unit: Pa, valid: hardening >= 0, doc: The rise of the yield stress for each unit of plastic strain}
      state:
        plastic_inverse: identity(3)
        plastic_strain: 0
      let:
        mu: young / (2 * (1 + poisson))
        bulk: young / (3 * (1 - 2 * poisson))
        elastic: embed(F, 3) * plastic_inverse
        stretches: singular_values(elastic)
        strains: log(stretches)
        shear_squared: 2 / 3 * squared_norm(strains - mean(strains))
        strength: (yield_stress + hardening * plastic_strain) * spent_hardening(plastic_inverse)
        share: flowing_share(shear_squared, 3 * mu, strength, hardening)
      positive: stretches[2]
      energy: volume * (bulk / 2 * sum(strains)^2 + yielding(shear_squared, 3 * mu, strength, hardening))
      update:
        plastic_inverse: select(share > 0, plastic_inverse * matrix_exp(-share * deviator(hencky(elastic))), plastic_inverse)
        plastic_strain: plastic_strain + select(share > 0, share * sqrt(shear_squared), 0)
      fields: {plastic_strain: plastic_strain}

    viscoelastic:
      doc: >-
        One Maxwell branch, to be added to another material: a spring in shear, whose stress decays as
        exp(-t / relaxation_time). Several make a Prony series. It relaxes in statics too.
      over: tets
      projection: abs
      parameters:
        shear: {unit: Pa, valid: shear >= 0, doc: The shear modulus that it adds to a sudden load}
        relaxation_time: {unit: s, valid: relaxation_time > 0}
      state:
        viscous_inverse: identity(3)
        held_strain: zeros(3, 3)
        since: t
      # Over a step of steady straining, the strain that was held decays by exp(-z), and the new strain by `kept`.
      let:
        z: max(t - since, 0) / relaxation_time
        kept: select(z < 1.0e-5, 1 - z / 2, (1 - exp(-z)) / z)
        relaxed: viscous_inverse * matrix_exp((exp(-z) / kept - 1) * held_strain)
        elastic: embed(F, 3) * relaxed
        stretches: singular_values(elastic)
        strains: log(stretches)
        distortion: deviator(hencky(elastic))
      positive: stretches[2]
      energy: volume * shear * kept * squared_norm(strains - mean(strains))
      update:
        viscous_inverse: relaxed * matrix_exp((kept - 1) * distortion)
        held_strain: kept * distortion
        since: t

    plastic_bending:
      doc: >-
        A sheet that keeps its creases and dents: `bending`, up to the moment yield_stress thickness² / 4 in each metre of
        a strip. Use it in place of `bending`.
      over: patches
      parameters:
        <<: *plastic
        flat: {default: false, doc: "Starts as if it rested flat, and not in the mesh's own shape"}
      state:
        creases: [0, 0, 0]
        plastic_curvature: 0
      let:
        rigidity: young * thickness^3 / 12
        turns: linearized(wrapped_angle(angles - select(flat, 0, rest_angles) - creases))
        # A patch may be cut otherwise than the mesh, so plastic flow can squash its triangles to lines, about which
        # an angle is undefined. Such angles fade out.
        curvatures: hadamard(hadamard(turns, linearized(patch_fullness(x, X))), widths^-1)
        bend_squared: plate_bend_squared(plate_coupling(X, inner, curvature_correction, poisson), curvatures, turns) / (1 - poisson^2)
        stiffening: hardening * thickness^3 / 12
        strength: yield_stress * thickness^2 / 4 + stiffening * plastic_curvature
        share: flowing_share(bend_squared, rigidity, strength, stiffening)
      energy: area * yielding(bend_squared, rigidity, strength, stiffening)
      update:
        creases: creases + share * turns
        plastic_curvature: plastic_curvature + select(share > 0, share * sqrt(bend_squared), 0)
      fields: {plastic_strain: plastic_curvature * thickness / 2}

    plastic_membrane:
      doc: >-
        A sheet that stretches for good, in place of `membrane`. It yields where it stores as much energy as a strip
        does at its yield stress.
      over: triangles
      parameters: *plastic
      state:
        plastic_inverse: identity(2)
        plastic_strain: 0
      let:
        elastic: F * plastic_inverse
        strains: log(singular_values(elastic))
        stretch_squared: ((1 - poisson) * squared_norm(strains) + poisson * sum(strains)^2) / (1 - poisson^2)
        strength: yield_stress + hardening * plastic_strain
        share: flowing_share(stretch_squared, young, strength, hardening)
      energy: volume * yielding(stretch_squared, young, strength, hardening)
      update:
        plastic_inverse: select(share > 0, plastic_inverse * matrix_exp(-share * hencky(elastic)), plastic_inverse)
        plastic_strain: plastic_strain + select(share > 0, share * sqrt(stretch_squared), 0)
      fields: {plastic_membrane_strain: plastic_strain}

  functions:
    # The logarithm of the stretch, in the frame at rest.
    hencky(F): matrix_log(transpose(F) * F) / 2
    deviator(A): A - trace(A) / 3 * identity(3)
    # A mesh cannot tear, so flow could draw an element out until round-off swamps it. This factor on its strength is 1
    # until the condition number of its flow reaches 1,000, and then grows with the square of that number.
    spent_hardening(flow): max(1, squared_norm(flow) * squared_norm(inverse(flow)) / 1000^2)
    # It is 1 while the triangle abc has over a tenth of the area of ABC, and falls smoothly to 0 with that area.
    fullness(a, b, c, A, B, C):
      let: {share: "min(100 * squared_norm(cross(b - a, c - a)) / squared_norm(cross(B - A, C - A)), 1)"}
      value: share * (2 - share)
    # For each side of a patch, the product of that for the two triangles which meet there.
    patch_fullness(x, X):
      let:
        first: fullness(x[0], x[1], x[3], X[0], X[1], X[3])
        second: fullness(x[1], x[2], x[4], X[1], X[2], X[4])
        third: fullness(x[2], x[0], x[5], X[2], X[0], X[5])
      value: fullness(x[0], x[1], x[2], X[0], X[1], X[2]) * [first, second, third]
    # The work to strain a spring that yields at the stress `strength`, and hardens from there.
    yielding(strain_squared, modulus, strength, hardening):
      let:
        limit: strength / modulus
        excess: sqrt(strain_squared) - limit
        flowing: strength * (limit / 2 + excess) + modulus * hardening / (modulus + hardening) * excess^2 / 2
      value: select(strain_squared > limit^2, flowing, modulus / 2 * strain_squared)
    # The share of that strain which then stays.
    flowing_share(strain_squared, modulus, strength, hardening):
      let: {strain: sqrt(strain_squared)}
      value: select(modulus * strain > strength, (modulus - strength / strain) / (modulus + hardening), 0)
