# The package is put together in the build folder, where PYTHONPATH=BUILD/python imports it. Installing the
# component `python` makes a copy that holds its own libraries, which is what goes into a wheel.
if(NOT Python_EXECUTABLE AND EXISTS "${yasps_SOURCE_DIR}/build/venv/bin/python")
  # tools/python-env makes this one.
  set(Python_EXECUTABLE "${yasps_SOURCE_DIR}/build/venv/bin/python")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)
set(package "${CMAKE_CURRENT_BINARY_DIR}/yasps_sim")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The module and the command share one copy of the engine.
file(CONFIGURE OUTPUT empty.cpp CONTENT "// CMake wants a source for every library.\n")
add_library(yasps_shared SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(yasps_shared PRIVATE -Wl,--whole-archive ${yasps_libraries} -Wl,--no-whole-archive)
target_link_options(yasps_shared PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-Bsymbolic-functions)
set_target_properties(yasps_shared PROPERTIES OUTPUT_NAME yasps LIBRARY_OUTPUT_DIRECTORY "${package}/_native"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# The shared engine comes first, so the linker finds nothing left to take from the static one.
get_target_property(command_libraries yasps-sim LINK_LIBRARIES)
add_executable(yasps_command $<TARGET_OBJECTS:yasps-sim>)
target_link_libraries(yasps_command PRIVATE yasps_shared ${command_libraries})
set_target_properties(yasps_command PROPERTIES OUTPUT_NAME yasps-sim RUNTIME_OUTPUT_DIRECTORY "${package}/_native"
  LINKER_LANGUAGE CXX INSTALL_RPATH "$ORIGIN")

nanobind_add_module(yasps_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN yasps bound_gradients.cpp
  bound_simulation.cpp core.cpp engine_call.cpp)
target_link_libraries(yasps_core PRIVATE yasps_shared yasps_viewer)
# Dear ImGui is linked in, and must not meet another module's copy.
target_link_options(yasps_core PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(yasps_core PRIVATE YASPS_VERSION="${yasps_VERSION}"
  YASPS_CUDA_MAJOR=$<IF:$<BOOL:${YASPS_WITH_CUDA}>,${CUDAToolkit_VERSION_MAJOR},0>)
set_target_properties(yasps_core PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}"
  INSTALL_RPATH "$ORIGIN/_native" UNITY_BUILD ON)
yasps_configure(yasps_core)
add_custom_target(yasps_python DEPENDS yasps_core yasps_command)

# With links, an edit of a Python file takes effect without a build.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     yasps_sim/*.py yasps_sim/*.pyi yasps_sim/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${source}" "${CMAKE_CURRENT_BINARY_DIR}/${source}" SYMBOLIC)
endforeach()

if(YASPS_TESTS)
  add_subdirectory(../tests/python tests)
endif()

set(component COMPONENT python EXCLUDE_FROM_ALL)
# bundle.py changes the binaries in place, so those of an earlier install must not pass for up to date.
install(CODE [[
  set(package "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/yasps_sim")
  file(GLOB modules "${package}/_core*.so")
  file(REMOVE_RECURSE ${modules} "${package}/_native" "${package}/licences")]] ${component})
install(TARGETS yasps_core DESTINATION yasps_sim ${component})
install(TARGETS yasps_shared yasps_command DESTINATION yasps_sim/_native ${component})
# scikit-build-core adds these to a wheel itself, and leaves them in place for an editable install.
if(NOT SKBUILD)
  install(DIRECTORY yasps_sim DESTINATION . ${component} PATTERN __pycache__ EXCLUDE)
endif()

# bundle.py finds the shared libraries itself. These parts are compiled in, so each is named by one of its files,
# from which it finds the licence.
set(parts "Eigen=${Eigen3_DIR}" "nlohmann-json=${nlohmann_json_DIR}" "CLI11=${CLI11_DIR}"
  "Spectra=${SPECTRA_HEADERS}/Spectra/SymEigsSolver.h" "LBFGSpp=${LBFGSPP_HEADERS}/LBFGSB.h")
if(YASPS_VIEWER)
  get_directory_property(glm_folder DIRECTORY ../app/viewer DEFINITION glm_DIR)
  list(APPEND parts "imgui=${IMGUI_LIBRARY}" "GLM=${glm_folder}")
  if(YASPS_FONT)
    install(FILES "${YASPS_FONT}" DESTINATION yasps_sim/_native RENAME font.ttf ${component})
    list(APPEND parts "Roboto=${YASPS_FONT}")
  endif()
endif()
if(YASPS_WITH_CUDA)
  list(APPEND parts "CUDA=${CUDA_cudart_static_LIBRARY}")
endif()
install(FILES ../docs/licences.md DESTINATION yasps_sim/licences RENAME README.md ${component})

cmake_path(GET Python_EXECUTABLE PARENT_PATH python_folder)
find_program(YASPS_PATCHELF patchelf HINTS "${python_folder}" NO_CACHE)
install(CODE "
  set(parts [[${parts}]])
  execute_process(COMMAND [[${Python_EXECUTABLE}]] [[${CMAKE_CURRENT_SOURCE_DIR}/bundle.py]]
                          --patchelf [[${YASPS_PATCHELF}]] \"\${package}\" \${parts}
                  COMMAND_ERROR_IS_FATAL ANY)" ${component})
