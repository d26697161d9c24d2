# cmake -DROOT=FOLDER -P CheckLayers.cmake   Fails if a file includes one from a layer above its own, or if a header
# has a kernel's lambda.
# Lowest first. A file belongs to the longest entry that its path starts with.
set(layers
  engine/base/ engine/device/ engine/geometry/ engine/symbolic/ engine/model/ engine/compiler/ engine/linear/
  engine/minimizer/ engine/collision/ engine/spec/
  engine/simulation/state/ engine/simulation/context/ engine/simulation/frame.h
  engine/simulation/array_name.h engine/simulation/bodies/
  engine/simulation/elements/ engine/simulation/solids/ engine/simulation/contact/ engine/simulation/energies/
  engine/simulation/constraints/
  engine/simulation/easing/ engine/simulation/solver/ engine/simulation/time/ engine/simulation/report/ engine/simulation/edit/
  engine/simulation/adjoint/ engine/simulation/worlds/ engine/simulation/
  formats/xml/ formats/mesh/ formats/animation/ formats/table/ formats/robot/ formats/scene/ formats/export/
  app/viewer/render/ app/viewer/ app/)

function(find_layer path result)
  set(start "${path}")
  list(FIND layers "${start}" index)
  while(index EQUAL -1 AND start MATCHES "^(.+/)[^/]+/?$")
    set(start "${CMAKE_MATCH_1}")
    list(FIND layers "${start}" index)
  endwhile()
  if(index EQUAL -1)
    message(FATAL_ERROR "${path} is in no layer; add its folder to cmake/CheckLayers.cmake")
  endif()
  set(${result} ${index} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/app/*" "${ROOT}/engine/*" "${ROOT}/formats/*")
list(FILTER files INCLUDE REGEX "\\.(h|cpp|cu|cuh)$")
foreach(file IN LISTS files)
  find_layer("${file}" own)
  file(STRINGS "${ROOT}/${file}" lines REGEX "^#include \"")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^#include \"([^\"]*)\".*" "\\1" header "${line}")
    find_layer("${header}" other)
    if(other GREATER own)
      message(SEND_ERROR "${file} includes ${header}, which lies above it")
    endif()
  endforeach()
  # nvcc gives each source file its own pointers to such a lambda's methods, but the linker keeps one copy of the loop
  # that reads them. The other files' launches then call a null pointer, which only a run on a GPU would show.
  file(STRINGS "${ROOT}/${file}" lambdas REGEX "\\] (YASPS_HD|__host__)")
  if(lambdas AND file MATCHES "\\.(h|cuh)$")
    message(SEND_ERROR "${file} has a YASPS_HD lambda; move it to a source file")
  endif()
endforeach()
