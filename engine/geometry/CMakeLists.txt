yasps_library(geometry
  SOURCES generators.cpp mass_properties.cpp near_pairs.cpp planar.cpp point_locator.cpp tetrahedralize.cpp topology.cpp
  USES base
  PRIVATE ${TETGEN_LIBRARY})
