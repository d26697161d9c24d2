# Installs the public headers, and whatever they include. It runs at install time, so it follows the includes as
# they are then. Install.cmake sets yasps_source_folder and yasps_header_folder.
cmake_policy(VERSION 3.22)

# Those that docs/api.md or an example names. The Install test fails if this list has fewer or more.
set(pending
  engine/base/error.h
  engine/collision/broad_phase.h engine/collision/ccd.h engine/collision/closest.h
  engine/collision/collision_mesh.h engine/collision/narrow_phase.h engine/collision/pair_table.h
  engine/collision/surface_model.h
  engine/compiler/evaluator.h
  engine/device/device.h engine/device/jit.h
  engine/geometry/generators.h
  engine/minimizer/derivative_check.h engine/minimizer/minimizer.h
  engine/model/attribute.h engine/model/connectivity.h engine/model/scene.h
  engine/simulation/fit.h engine/simulation/frame.h engine/simulation/gradient.h
  engine/simulation/recording.h engine/simulation/simulation.h
  engine/spec/scene_spec.h
  engine/symbolic/matrix.h engine/symbolic/scope.h
  formats/scene/scene_reader.h)

if(NOT IS_ABSOLUTE "${yasps_header_folder}")
  set(yasps_header_folder "${CMAKE_INSTALL_PREFIX}/${yasps_header_folder}")
endif()
set(installed "")
while(pending)
  list(POP_FRONT pending header)
  if(header IN_LIST installed)
    continue()
  endif()
  list(APPEND installed "${header}")
  cmake_path(GET header PARENT_PATH folder)
  file(INSTALL "${yasps_source_folder}/${header}" DESTINATION "${yasps_header_folder}/${folder}")
  file(STRINGS "${yasps_source_folder}/${header}" includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
  list(APPEND pending ${includes})
endwhile()
