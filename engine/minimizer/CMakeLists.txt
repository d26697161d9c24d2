yasps_library(minimizer
  SOURCES block_tiles.cpp derivative_check.cpp exact_hessian.cpp minimizer.cpp node_space.cpp part_runs.cpp
  KERNELS block_gather.cpp composed_jacobian.cpp matrix_kernels.cpp node_kernels.cpp ownership.cpp partition.cpp
          target_vectors.cpp term_set.cpp
  USES compiler linear)
