# Kinds of bodies. `X` is a placed vertex, and `center` the placed centre of mass.
define:
  parameterizations:
    soft:
      doc: Every vertex moves by itself.
      vertex_dofs: {point: X}
      position: point

    static:
      doc: Scenery with no DOFs. It stays, or follows the body's `motion`.
      self_contact: false
      position: X

    affine:
      doc: Twelve DOFs, for stiff bodies. `translation` is the centre of mass.
      self_contact: false
      dofs: {A: identity(dimension), translation: center}
      position: A * (X - center) + translation
      energies: {orthogonality: {}}

    rigid:
      doc: Six DOFs and an exact rotation, through any number of turns.
      self_contact: false
      # `turn` is the rotation within one step, as Cayley's vector, which has no singularity short of 180°.
      dofs: {turn: [0, 0, 0], translation: center}
      state: {orientation: identity(3)}
      let:
        A: cayley(turn) * orientation
        arm: orientation * (X - center)
      position: translation + arm + cross(turn, arm + cross(turn, arm) / 2) / (1 + squared_norm(turn) / 4)
      rebase:
        turn: [0, 0, 0]
        orientation: A * (3 * identity(3) - transpose(A) * A) / 2 # one Newton step removes the round-off

    cage:
      doc: >-
        A detailed solid embedded in coarse tets, which carry its elasticity: the mesh `cage`, or a lattice with
        `cells` (4) along the longest side.
      nodes: cage
      node_dofs: {point: node}
      position: point + (X - node)

    skinned:
      doc: >-
        Blends affine `handles`, given as points of the mesh. `weights` has one entry for each handle, as a formula
        in X or a row for each vertex; by default they fall off with distance.
      nodes: handles
      node_dofs: {A: identity(dimension), translation: node}
      position: A * (X - node) + translation

    partly_affine:
      doc: Affine at the vertices in `select`, and soft elsewhere.
      parts: [affine, soft]
      energies: {orthogonality: {}}

  functions:
    cayley(w):
      let:
        skew: [[0, "-w[2]", "w[1]"], ["w[2]", 0, "-w[0]"], ["-w[1]", "w[0]", 0]]
      value: identity(3) + (skew + skew * skew / 2) / (1 + squared_norm(w) / 4)
