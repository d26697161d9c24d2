# What replaces the other files' entries in a planar scene.
define:
  parameterizations:
    rigid:
      doc: Three DOFs and an exact rotation, in radians.
      self_contact: false
      dofs: {angle: 0, translation: center}
      position: translation + rotation(angle) * (X - center)
