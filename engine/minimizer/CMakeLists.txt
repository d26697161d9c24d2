yasps_library(minimizer
  SOURCES block_tiles.cpp derivative_check.cpp minimizer.cpp node_space.cpp
  KERNELS block_gather.cpp node_kernels.cpp target_vectors.cpp term_set.cpp
  USES compiler linear)
