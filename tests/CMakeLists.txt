find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_executable(yasps-tests ${sources})
target_link_libraries(yasps-tests PRIVATE yasps_formats Eigen3::Eigen GTest::gtest_main nlohmann_json::nlohmann_json
  yaml-cpp)
target_compile_definitions(yasps-tests PRIVATE
  YASPS_SOURCE_DIR="${yasps_SOURCE_DIR}" YASPS_BINARY_DIR="${yasps_BINARY_DIR}")
# The work is in the libraries and kernels; this halves the time to build the tests.
target_compile_options(yasps-tests PRIVATE -O0)
set_target_properties(yasps-tests PROPERTIES UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY "${yasps_BINARY_DIR}")
add_dependencies(yasps-tests yasps-sim)
yasps_configure(yasps-tests)
if(YASPS_WITH_CUDA)
  target_sources(yasps-tests PRIVATE device/cuda/cuda_test.cpp)
  set_source_files_properties(device/cuda/cuda_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(yasps-tests PRIVATE CUDA::cudart_static)
endif()

add_library(yasps-test-module MODULE host/module/module.cpp)
target_link_libraries(yasps-test-module PRIVATE yasps_formats)
set_target_properties(yasps-test-module PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${yasps_BINARY_DIR}")
yasps_configure(yasps-test-module)
add_dependencies(yasps-tests yasps-test-module)

set(timeout 300)
if(CMAKE_CXX_FLAGS MATCHES "sanitize")
  set(timeout 1500)
endif()
include(GoogleTest)
gtest_discover_tests(yasps-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  PROPERTIES ENVIRONMENT "YASPS_CACHE=${yasps_BINARY_DIR}/test-cache" TIMEOUT ${timeout})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  add_test(NAME Install COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/app/install_test.sh" "${yasps_BINARY_DIR}")
  # It is the longest, so it starts first.
  set_tests_properties(Install PROPERTIES COST 1)
endif()
add_test(NAME CudaChoice COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/app/cuda_choice_test.sh")
# The Install test builds the example; this target has it linted.
add_library(yasps_example OBJECT EXCLUDE_FROM_ALL ../examples/mixed_bodies/main.cpp)
yasps_configure(yasps_example)

# The fuzzer's entry is always compiled, so that it cannot rot; linking it takes Clang.
add_library(yasps_fuzz_entry OBJECT fuzz/libfuzzer/main.cpp)
yasps_configure(yasps_fuzz_entry)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(yasps-fuzz fuzz/fuzz_targets.cpp)
  target_link_libraries(yasps-fuzz PRIVATE yasps_formats yasps_fuzz_entry)
  target_link_options(yasps-fuzz PRIVATE -fsanitize=fuzzer)
endif()

if(YASPS_VIEWER)
  target_sources(yasps-tests PRIVATE app/viewer/viewer_test.cpp)
  target_link_libraries(yasps-tests PRIVATE yasps_viewer)
  add_test(NAME Window COMMAND xvfb-run --auto-servernum "--server-args=-screen 0 1280x800x24 -noreset"
                               python3 "${CMAKE_CURRENT_SOURCE_DIR}/app/window_test.py")
  set_tests_properties(Window PROPERTIES TIMEOUT ${timeout}
    ENVIRONMENT "YASPS_CACHE=${yasps_BINARY_DIR}/test-cache;YASPS_BINARY_DIR=${yasps_BINARY_DIR}")
endif()
