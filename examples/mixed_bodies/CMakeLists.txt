# Against an installed yasps:  cmake -S . -B build [-DCMAKE_PREFIX_PATH=PREFIX]
# Or against its sources:      cmake -S . -B build -DYASPS_GIT=URL
cmake_minimum_required(VERSION 3.22)
# The engine takes its build type from the project that includes it.
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(mixed_bodies LANGUAGES CXX)

if(YASPS_GIT)
  include(FetchContent)
  FetchContent_Declare(yasps GIT_REPOSITORY "${YASPS_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(yasps)
else()
  find_package(yasps 0.1 REQUIRED)
endif()

add_executable(mixed_bodies main.cpp)
target_link_libraries(mixed_bodies PRIVATE yasps::minimizer yasps::geometry)
