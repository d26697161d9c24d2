# What replaces the other files' entries in a planar scene.
define:
  energies:
    rod_bending:
      doc: Resists changes of curvature, as a beam of unit depth does.
      over: bends
      parameters:
        young: {unit: Pa, valid: young > 0, doc: "Young's modulus"}
        poisson: {default: 0.3, doc: Has no effect}
        straight: {default: false, doc: "Rests straight, and not in the mesh's own shape"}
      let: {change: "linearized(curvature_binormal(x) - select(straight, 0, curvature_binormal(X)))"}
      energy: young * thickness^3 / (24 * length) * change^2

  parameterizations:
    rigid:
      doc: Three DOFs and an exact rotation, in radians.
      self_contact: false
      dofs: {angle: 0, translation: center}
      position: translation + rotation(angle) * (X - center)

  joints:
    fixed:
      doc: Allows no motion.
      hold: ["q - p", "size * col(B - A, 0)", "size * col(B - A, 1)"]
    hinge:
      doc: Allows rotation about `point`.
      hold: q - p
      let: {R: transpose(A) * B}
      angle: linearized(atan2(R[1, 0] - R[0, 1], R[0, 0] + R[1, 1]))
    slider:
      doc: Allows translation along `axis`.
      let:
        along: normalize(col(A, 0))
        aside: linearized(q - p - dot(q - p, along) * along)
      hold: [aside, "size * col(B - A, 0)", "size * col(B - A, 1)"]
      distance: linearized(dot(q - p, along))
