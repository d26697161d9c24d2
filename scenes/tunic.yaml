# Two flat panels are sewn into a tunic around a figure, which then walks. Its arms pass through its hips with the
# cloth between them, and yield there.
time: {frames: 280}
bodies:
  walker:
    mesh: {file: ../assets/walker.glb}
    parameterization: static
    motion: {animation: walk, loop: true, delay: 0.4}
    color: [0.85, 0.72, 0.62]
  tunic:
    mesh: {file: ../assets/tunic_panel.obj}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    density: 200
    color: [0.27, 0.6, 0.86]
    instances:
      - {translate: [0, 0, 0.13]}
      - {translate: [0, 0, -0.13], rotate: {axis: [0, 1, 0], degrees: 180}}
    energies:
      membrane: {young: 2.0e5}
      bending: {young: 1.0e5}
attachments:
  seams: {type: stitch, between: [tunic.0, tunic.1], select: {group: seam}, onto: {group: seam}, duration: 0.12}
camera: {position: [2.2, 1.5, 3.2], target: [0, 0.9, 0]}
