# Loads and losses, for any kind of body.
define:
  energies:
    damping:
      doc: >-
        Viscosity of Green's strain (Kelvin-Voigt), so no rigid motion is slowed. A mode of ω rad/s gets a damping
        ratio of about ω viscosity / young.
      over: elements
      dissipative: true
      parameters:
        viscosity: {unit: Pa s, valid: viscosity >= 0, doc: The viscosity in shear}
      let: {change: (linearized(transpose(F) * F) - C_base) / 2}
      energy: volume * viscosity / dt_base * squared_norm(change)

    force:
      doc: Pushes the body's vertices, or those in `select`. The three parts add.
      over: vertices
      parameters:
        total: {default: zeros(dimension), unit: N, doc: A force that is shared equally among each instance's vertices}
        each: {default: zeros(dimension), unit: N, doc: A force on every vertex}
        acceleration: {default: zeros(dimension), unit: m/s², doc: An acceleration that is multiplied by each vertex's mass}
      energy: -dot(total / count + each + mass * acceleration, x - X)

    traction:
      doc: A load on the surface, or on its faces within `select`, that keeps its size and direction. The two parts add.
      over: surface
      parameters:
        total: {default: zeros(dimension), unit: N, doc: A force that is spread by area over each instance's faces}
        stress: {default: zeros(dimension), unit: Pa, doc: The force on each unit of area at rest}
      let: {moved: transpose(x - X) * (zeros(dimension) + 1 / dimension)}
      energy: -area * dot(total / total_area + stress, moved)

    buoyancy:
      doc: Carries a share of an affine or rigid body's weight, at its centre of mass.
      over: body
      parameters:
        share: {default: 1, doc: The fraction of the weight that is carried}
      energy: share * mass * dot(gravity, translation - center)

    pressure:
      doc: Pushes a closed surface outward from within, or squeezes it if negative.
      over: surface
      parameters:
        pressure: {unit: Pa, doc: The pressure inside minus that outside}
        origin: {default: center, doc: Any point near the body; it affects only round-off}
      let:
        origins: outer(zeros(dimension) + 1, origin)
        swept: (linearized(det(x - origins)) - det(X - origins)) / select(dimension == 2, 2, 6)
      energy: -pressure * swept

    drag:
      doc: Slows every vertex toward the speed of the air, in proportion to its mass. It brings anything to rest.
      over: vertices
      dissipative: true
      parameters:
        rate: {unit: 1/s, valid: rate >= 0, doc: Speed decays as exp(-rate t)}
        velocity: {default: zeros(dimension), unit: m/s, doc: The velocity of the air}
      energy: mass * rate / (2 * dt_base) * squared_norm(x - x_base - dt_base * velocity)
