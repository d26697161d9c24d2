yasps_library(linear
  SOURCES block_cholesky.cpp cg_on_cpu.cpp chunk_layout.cpp coarse_on_cpu.cpp graph_partitioner.cpp jointed_blocks.cpp
          linear_solver.cpp regions_on_cpu.cpp
  KERNELS group_inverses.cpp
  CUDA batch_on_cuda.cu cg_on_cuda.cu island_order.cu prepare_on_cuda.cu
  USES device
  PRIVATE Eigen3::Eigen ${METIS_LIBRARY})
set_source_files_properties(cg_on_cpu.cpp coarse_on_cpu.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
if(YASPS_WITH_CUDA)
  target_compile_definitions(yasps_linear PRIVATE YASPS_WITH_CUDA)
endif()
