# Sets YASPS_WITH_CUDA, and without it YASPS_WHY_NO_CUDA. What is chosen here is not cached, so that the next run
# of CMake sees a new Toolkit or card.
include("${CMAKE_CURRENT_LIST_DIR}/ChooseCuda.cmake")
set(YASPS_CARDS "" CACHE STRING "The compute capabilities to build for, such as 8.6; empty for all common ones")

set(cuda_compiler "")
set(cuda_notes "YASPS_CUDA was off")
if(YASPS_CUDA)
  yasps_list_nvcc(/usr/local/cuda)
  yasps_choose_cuda(${compilers})
endif()

set(with_cuda OFF)
if(cuda_compiler)
  if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
    set(CMAKE_CUDA_COMPILER "${cuda_compiler}")
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${cuda_architectures}")
  enable_language(CUDA)
  # This finds the Toolkit of that compiler.
  find_package(CUDAToolkit QUIET)
  if(TARGET CUDA::nvrtc AND TARGET CUDA::cudart_static)
    set(with_cuda ON)
  else()
    set(cuda_notes "the Toolkit of ${cuda_compiler} lacks NVRTC or the static runtime")
  endif()
endif()
# tools/build reads this.
set(YASPS_WITH_CUDA ${with_cuda} CACHE INTERNAL "")

list(JOIN cuda_notes ", and " cuda_notes)
if(YASPS_WITH_CUDA)
  # CMake before 3.25.2 does not know nvcc's C++20 flag.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  message(STATUS "Back ends: CPU and CUDA ${CUDAToolkit_VERSION} (${CMAKE_CUDA_ARCHITECTURES})")
  if(cuda_notes)
    message(STATUS "Note: ${cuda_notes}")
  endif()
else()
  set(YASPS_WHY_NO_CUDA "${cuda_notes}")
  message(STATUS "Back ends: CPU only, because ${cuda_notes}")
endif()
