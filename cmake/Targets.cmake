function(yasps_configure target)
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${yasps_SOURCE_DIR}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/yasps>")
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;$<$<BOOL:${YASPS_WERROR}>:-Werror>>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr;$<$<BOOL:${YASPS_WERROR}>:-Werror=all-warnings>>")
endfunction()

# Replaces a long list of kernel sources by a few that include them. nvcc spends most of its time on the headers that
# they share, and CMake's unity builds take CUDA only from version 3.31 on.
function(yasps_bundle_kernels list)
  set(in_a_bundle 6)
  list(LENGTH ${list} count)
  if(NOT YASPS_WITH_CUDA OR count LESS 12)
    return()
  endif()
  set(bundles "")
  math(EXPR last "${count} - 1")
  foreach(first RANGE 0 ${last} ${in_a_bundle})
    list(SUBLIST ${list} ${first} ${in_a_bundle} lines)
    list(TRANSFORM lines REPLACE ".+" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\0\"\n")
    string(CONCAT content ${lines})
    file(CONFIGURE OUTPUT "kernels_${first}.cu" CONTENT "${content}" @ONLY)
    list(APPEND bundles "${CMAKE_CURRENT_BINARY_DIR}/kernels_${first}.cu")
  endforeach()
  set(${list} ${bundles} PARENT_SCOPE)
endfunction()

# One library for each folder. KERNELS are the sources that use device/parallel.h: nvcc compiles them when
# CUDA is present, and the C++ compiler otherwise. CUDA sources are left out without it.
function(yasps_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;KERNELS;CUDA;USES;PRIVATE" ${ARGN})
  yasps_bundle_kernels(ARG_KERNELS)
  add_library(yasps_${name} STATIC ${ARG_SOURCES} ${ARG_KERNELS})
  add_library(yasps::${name} ALIAS yasps_${name})
  # They may go into a shared module, such as Python's. Nothing replaces their functions there, and a compiler
  # that knows so inlines them as it would for a program.
  set_target_properties(yasps_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_compile_options(yasps_${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-fno-semantic-interposition")
  if(YASPS_WITH_CUDA)
    target_sources(yasps_${name} PRIVATE ${ARG_CUDA})
    if(ARG_KERNELS)
      set_source_files_properties(${ARG_KERNELS} PROPERTIES LANGUAGE CUDA)
    endif()
  endif()
  list(TRANSFORM ARG_USES PREPEND yasps_)
  target_link_libraries(yasps_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
  target_compile_features(yasps_${name} PUBLIC cxx_std_20)
  yasps_configure(yasps_${name})
endfunction()

# Defines `std::span<const EmbeddedFile> yasps::<function>()` over files given relative to the project's root.
function(yasps_embed target function)
  set(entries "")
  foreach(path IN LISTS ARGN)
    file(READ "${yasps_SOURCE_DIR}/${path}" content)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${yasps_SOURCE_DIR}/${path}")
    string(APPEND entries "{\"${path}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  configure_file("${yasps_SOURCE_DIR}/cmake/embedded.cpp.in" "${source}" @ONLY)
  target_sources(${target} PRIVATE "${source}")
endfunction()
