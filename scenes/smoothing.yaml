# Laplacian smoothing with nothing but `primitives`. Each vertex is drawn to the mean of its neighbours and
# tied to where it was, and the surface never crosses itself on the way.
time: {dt: 0.05, frames: 20}
gravity: [0, 0, 0]
parameters: {smoothness: 300}

bodies:
  bunny:
    mesh: {file: ../assets/bunny.obj, scale: 0.1, center: true}
    parameterization: soft
    elements: triangles
    mass: 1
    energies: {drag: {rate: 20}}

primitives:
  rings:
    connect:
      self: {to: bunny.vertices, indices: vertices}
      around: {to: bunny.vertices, indices: neighbors}
    attributes:
      here: join(self, x)
    energies:
      smooth: smoothness * t * squared_norm(here - mean(around, x))
      stay: squared_norm(here - join(self, X))
