yasps_library(geometry
  SOURCES box_pairs.cpp generators.cpp mass_properties.cpp near_pairs.cpp planar.cpp point_locator.cpp polygon.cpp
          shells.cpp tetrahedralize.cpp topology.cpp
  USES base
  PRIVATE Eigen3::Eigen ${TETGEN_LIBRARY})
