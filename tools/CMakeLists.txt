add_executable(yasps-accuracy accuracy.cpp)
target_link_libraries(yasps-accuracy PRIVATE yasps_formats CLI11::CLI11)
set_target_properties(yasps-accuracy PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${yasps_BINARY_DIR}")
yasps_configure(yasps-accuracy)
