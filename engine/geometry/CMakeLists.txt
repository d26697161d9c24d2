yasps_library(geometry
  SOURCES box_pairs.cpp box_tree.cpp enclosed_volume.cpp generators.cpp lattice_fill.cpp mass_properties.cpp
          near_pairs.cpp planar.cpp point_locator.cpp polygon.cpp shells.cpp surface_repair.cpp tetrahedralize.cpp
          convex_hull.cpp quadratic_mesh.cpp topology.cpp triangle_tree.cpp plate_stencil.cpp
  USES base
  PRIVATE Eigen3::Eigen ${QHULL_LIBRARY})
if(YASPS_TETGEN)
  target_sources(yasps_geometry PRIVATE tetgen_process.cpp)
  target_link_libraries(yasps_geometry PRIVATE ${TETGEN_LIBRARY})
else()
  target_sources(yasps_geometry PRIVATE no_tetgen.cpp)
endif()
