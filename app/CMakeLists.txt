add_subdirectory(viewer)

add_executable(yasps-sim batch_run.cpp console.cpp main.cpp options.cpp run.cpp stop_signals.cpp)
target_link_libraries(yasps-sim PRIVATE yasps_viewer CLI11::CLI11 spdlog::spdlog)
set_target_properties(yasps-sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${yasps_BINARY_DIR}")
yasps_configure(yasps-sim)
