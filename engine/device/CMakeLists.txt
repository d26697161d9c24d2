yasps_library(device
  SOURCES cpu/cpu_device.cpp cpu/host_compiler.cpp device.cpp jit.cpp
  KERNELS array_scans.cpp key_groups.cpp
  CUDA cuda/card.cpp cuda/copies.cu cuda/sort.cu cuda/cuda_device.cpp cuda/generated_kernels.cpp
       cuda/mailbox.cpp cuda/nvrtc.cpp cuda/open_cuda.cpp cuda/scan.cu cuda/small_sort.cu
  USES base
  PRIVATE TBB::tbb ${CMAKE_DL_LIBS})
if(YASPS_WITH_CUDA)
  # The static runtime opens the driver itself, so the program starts where there is none.
  target_link_libraries(yasps_device PRIVATE CUDA::cudart_static)
  set_source_files_properties(cuda/nvrtc.cpp PROPERTIES
    COMPILE_DEFINITIONS YASPS_NVRTC_LIBRARY="${CUDA_nvrtc_LIBRARY}.${CUDAToolkit_VERSION_MAJOR}")
else()
  target_sources(yasps_device PRIVATE no_cuda.cpp)
  # It may quote a compiler, and not every character can be part of a definition.
  string(REGEX REPLACE "[^-A-Za-z0-9 _.,:/()+]" "" why "${YASPS_WHY_NO_CUDA}")
  set_source_files_properties(no_cuda.cpp PROPERTIES
    COMPILE_DEFINITIONS "YASPS_WHY_NO_CUDA=\"this program was built without the CUDA back end: ${why}\"")
endif()
