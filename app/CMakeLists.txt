add_subdirectory(viewer)

add_executable(yasps-sim batch_run.cpp console.cpp fit_run.cpp main.cpp options.cpp run.cpp stop_signals.cpp version.cpp)
target_link_libraries(yasps-sim PRIVATE yasps_viewer CLI11::CLI11 spdlog::spdlog)
set_target_properties(yasps-sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${yasps_BINARY_DIR}")
yasps_configure(yasps-sim)

set(commit "")
if(EXISTS "${yasps_SOURCE_DIR}/.git/logs/HEAD")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${yasps_SOURCE_DIR}/.git/logs/HEAD")
  execute_process(COMMAND git log -1 "--format=commit %h, " WORKING_DIRECTORY "${yasps_SOURCE_DIR}"
                  OUTPUT_VARIABLE commit ERROR_QUIET)
  string(REPLACE "\n" "" commit "${commit}")
endif()
set(back_ends cpu)
if(YASPS_WITH_CUDA)
  list(JOIN CMAKE_CUDA_ARCHITECTURES ", " cards)
  set(back_ends "cpu, cuda ${CUDAToolkit_VERSION} (${cards})")
endif()
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS
  "YASPS_BUILD=\"${yasps_VERSION} (${commit}$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,no build type>, ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION})\""
  "YASPS_BACK_ENDS=\"${back_ends}\""
  "YASPS_PARTS=\"viewer: $<IF:$<BOOL:${YASPS_VIEWER}>,yes,no>\\nTetGen: $<IF:$<BOOL:${YASPS_TETGEN}>,yes,no>\"")
