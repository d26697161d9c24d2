yasps_library(linear
  SOURCES cg_cpu.cpp
  KERNELS block_jacobi.cpp linear_solver.cpp
  CUDA cg_cuda.cu
  USES device)
